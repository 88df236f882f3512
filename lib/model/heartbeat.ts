/** How often an idle event stream sends a heartbeat. The dashboard treats a longer silence as a lost connection. */
export const HEARTBEAT_MS = 2000;
