/** A small count is not formatted, which would load the locale data and slow every command. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count < 1000 ? count : count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

export function processCount(count: number): string {
  return plural(count, "process", "processes");
}

export function formatBytes(bytes: number): string {
  if (bytes >= 2 ** 30) return `${(bytes / 2 ** 30).toFixed(1)} GB`;
  if (bytes >= 2 ** 20) return `${Math.round(bytes / 2 ** 20)} MB`;
  return `${Math.round(bytes / 2 ** 10)} kB`;
}

/** A span in its largest whole unit: 45s, 4m, 2h, 3d. */
export function formatAge(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h`;
  return `${Math.floor(seconds / 86_400)}d`;
}

/** Such as "1.5 s" or "1 min 30 s". It shows limits too, so it rounds away less than a second. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(" ");
}

/** In the largest unit that loses nothing, for a field that is read back. */
export function formatExactDuration(ms: number): string {
  const [unit, size] = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 }).find(
    ([, length]) => ms % length === 0,
  ) ?? ["ms", 1];
  return `${ms / size}${unit}`;
}

export function listSome(items: string[], most = 5): string {
  const rest = items.length - most;
  return items.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function nameProcesses(processes: { name: string; pid: number }[]): string {
  return listSome(processes.map(({ name, pid }) => `${name} (${pid})`));
}

export function describeExit(exit: { code: number | null; signal: string | null } | null): string {
  if (exit?.signal) return `ended by ${exit.signal}`;
  return exit?.code == null ? "exit status unknown" : `exit status ${exit.code}`;
}

export function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A sentence, to go inside another. */
export function asClause(sentence: string): string {
  return sentence.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, "");
}

/** For a text that is stored, and read in any time zone. */
export function formatUtc(iso: string): string {
  return `${iso.slice(0, 16).replace("T", " ")} UTC`;
}

/** Such as "in 45s", "in 12m" or "in 2h 5m". */
export function formatCountdown(ms: number): string {
  if (ms <= 0) return "now";
  if (ms <= 59_000) return `in ${Math.ceil(ms / 1000)}s`;
  const minutes = Math.round(ms / 60_000);
  const parts = {
    d: Math.floor(minutes / 1440),
    h: Math.floor(minutes / 60) % 24,
    m: minutes < 1440 ? minutes % 60 : 0,
  };
  return `in ${Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count}${unit}` : []))
    .join(" ")}`;
}
