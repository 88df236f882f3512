export interface Launch {
  command: string[];
  directory: string;
  env: Record<string, string>;
  image?: string;
  /** The session to start it in, where another tool expects it. Refused while something else runs there. */
  session?: Session;
}

/** How another tool that manages agents knows one: by its tmux session, or its Herdr pane's tokens. */
export interface Session {
  server: string;
  name: string;
  tokens?: Record<string, string>;
}
