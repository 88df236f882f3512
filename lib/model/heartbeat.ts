/** How often the event stream speaks when it has nothing to say. Browsers take longer silence as a fault. */
export const HEARTBEAT_MS = 2000;
