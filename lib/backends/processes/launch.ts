export interface Launch {
  command: string[];
  directory: string;
  env: Record<string, string>;
  image?: string;
  /** Start it there, where its tool looks for it. Refused while something else runs in that place. */
  session?: Session;
}

/** How another tool that manages agents knows one: by its tmux session, or its Herdr pane's tokens. */
export interface Session {
  server: string;
  name: string;
  tokens?: Record<string, string>;
}
