import type { ProcessId } from "@/lib/backends/processes/types";
import type { DialogStyle } from "./questions/types";
import type { Records } from "./records/entries";

/** What Curfew knows about one agent CLI. Only the first six fields are needed to recognise and watch it. */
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
  /** Only for a CLI that draws its questions as dialogs. Any other program reads its answers as lines. */
  dialogs?: DialogStyle;
  /** How to talk to it. Without this it is never asked for anything. */
  prompt?: Prompt;
  /** Commands besides /exit, /quit and /logout that end it or run a shell command. Curfew itself never types one. */
  exitCommands?: string[];
  /** Its argument syntax, so that a resume can drop the first prompt. Without this, all arguments are kept. */
  syntax?: Syntax;
  /** Arguments that Curfew adds to every launch. None of them changes a settings file. */
  launchArguments?(site: Site, terms: LaunchContext): Promise<string[]>;
  /** It can write to the handoff folder without asking. Otherwise its reply is the handoff. */
  writesHandoff?: boolean;
  conversations?: Conversations;
  /** How to read its transcripts. Without this, its task and spend are known only if it reports them. */
  records?: Records;
  /** The state that the CLI writes to its own files. It is read every few seconds, so it must be quick. */
  readSignal?(site: Site, screen?: string | null): Signal | null;
  /** Only for a CLI that can work in another directory than the one it was started in. */
  place?: Place;
  /** Only for a CLI whose permissions can be changed in the session. */
  permissions?: PermissionModes;
  /** Whether these arguments run a command that is no agent, such as signing in. */
  isUtility?(args: string[]): boolean;
  /** Whether these arguments run a background server that it shares between its sessions. */
  isSharedService?(args: string[]): boolean;
  /** Whether a process with this command line is one that such a server runs a session in. */
  isHostedSession?(command: string[]): boolean;
  /** Whether these arguments only start, show or manage that server's sessions. Such a command is no agent. */
  isClient?(args: string[]): boolean;
  /** In milliseconds, in place of the limits of those names in `config.yaml`. */
  limits?: { silence: number; turn: number };
  /** Whether a session that a person started runs its turns in that server, where no signal to it reaches them. */
  runsTurnsInService?(site: Site): boolean;
}

/** The sources of a session's current state. Each is null if unavailable. */
export interface Evidence {
  site: Site | null;
  conversation: Conversation | null;
  screen: string | null;
}

export interface Place {
  /** Its working directory, where that may differ from its process's. Null if unknown just now. */
  read?(site: Site, evidence: Evidence): string | null;
  /** Options that make a new work tree. */
  options: string[];
  /** The arguments and directory that start it in `directory` again. Without this it is simply started there. */
  enter?(site: Site, directory: string, resumed: Conversation | null): Pick<Site, "args" | "directory">;
}

/** What a CLI may do without asking, in its own words. */
export type Permissions = Record<string, string>;

export interface PermissionModes {
  /** Null if unknown just now. */
  read(evidence: Evidence): Permissions | null;
  /** The same arguments, granting no more than these permissions. */
  apply(args: string[], permissions: Permissions, terms: LaunchContext): string[];
  exceeds(args: string[], permissions: Permissions): boolean;
}

export interface LaunchContext {
  handoffFolder: string;
  /** A person first started it, and it is now being started again. */
  isAdopted: boolean;
  /** If false, its program must not be run on this machine, and its files are not here. */
  isLocal: boolean;
}

export interface InputBox {
  /** What has been typed and not sent. */
  text: string;
  /** The row of the screen where the box begins. */
  row: number;
}

export interface Prompt {
  /** Matches the footer that it shows while starting, when a question may still replace the input box. */
  startingFooter?: RegExp;
  /** Null if no input box is shown. `cursorLine` is known only when a message is being delivered. */
  findInput(screen: string, cursorLine?: string): InputBox | null;
  /** It keeps the line breaks of a paste. Otherwise each would submit, so a message is sent as one line. */
  takesLineBreaks: boolean;
  /** It shows a paste only once it has taken all of it, so Enter need not wait long after that. */
  showsWholePastes?: boolean;
  /** Keys that end its turn and return it to its input box. */
  interruptKeys: string[];
  /** Closes any of its questions without accepting it. */
  declineKey?: string | undefined;
  /** Empties an input box that holds text. On an empty one it may end the CLI, and that may delete work. */
  clearKey: string | null;
  /** Lines above the box that are part of its interface, not of its output. */
  decoration?: RegExp;
}

export interface Syntax {
  /** Options that take no value. Any other is assumed to take one. */
  switches: string[];
  /** Options that take every word up to the next option. */
  lists?: string[];
  /** Options that choose a conversation. */
  conversation: string[];
  /** Options whose value is a first prompt, or that otherwise apply to a first launch only. */
  firstLaunch?: string[];
  /** A bare word is something to keep, such as a path, and not a first prompt. */
  keepsBareWords?: boolean;
}

/** Where and how one agent's CLI runs. */
export interface Site {
  /** The command up to and including the CLI's program. */
  program: string[];
  args: string[];
  directory: string;
  env: Record<string, string>;
  /** When the run started, in milliseconds since the epoch. */
  since: number;
  /** Empty unless it is running on this machine. */
  processes: ProcessId[];
  /** Where it was last seen to work, which need not be its process's directory. */
  workDirectory?: string | null;
}

export interface Conversation {
  id: string;
  /** Its transcript, where that is a file. */
  file: string | null;
}

export interface TranscriptMessage {
  role: "user" | "assistant";
  text: string;
}

export interface Conversations {
  /** Arguments that give a new conversation an id of Curfew's choosing. */
  start?(id: string): string[];
  resume(id: string): string[];
  /** Null unless it is stored, with at least one message. */
  find(site: Site, conversation: Conversation): Promise<Conversation | null>;
  /** The conversations in the site's directory that were used since its run started. Some may be other agents'. */
  recent(site: Site): Promise<Conversation[]>;
  /** Its latest messages, oldest first. */
  read?(site: Site, conversation: Conversation): Promise<TranscriptMessage[]>;
  /** It keeps one history for a whole directory, so two agents there cannot be told apart. */
  isPerDirectory?: boolean;
}

export interface Signal {
  activity: "working" | "idle" | "waiting" | null;
  evidence: string;
  conversation: Conversation;
  /** It has certainly had a message. */
  hasMessages: boolean;
  /** It has no terminal interface, whatever its arguments say. */
  isOneOff?: boolean;
  /** What a person named its session, in the CLI. */
  givenName?: string | undefined;
}
