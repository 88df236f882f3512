/** What Curfew knows about one agent CLI. */
export interface Harness {
  name: string;
  title: string;
  /** The names that its program or npm package goes by. */
  programs: string[];
  /** Whether these arguments start its terminal interface, as opposed to a one-off run. */
  isInteractive(args: string[]): boolean;
  /** On screen while it is in the middle of a turn. */
  busyText: RegExp;
  /** On screen while a menu waits for a person. Enter would choose the highlighted answer. */
  menuText: RegExp;
}

export function hasOption(args: string[], ...options: string[]): boolean {
  return args.some((arg) => options.includes(arg.split("=")[0] ?? ""));
}
