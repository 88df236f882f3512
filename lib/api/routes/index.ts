import type { Route } from "../route";
import { agentRoutes } from "./agents";
import { logRoutes } from "./log";
import { operationRoutes, requestRoutes } from "./operations";
import { peopleRoutes } from "./people";
import { settingsRoutes } from "./settings";

/** Every route of REST, by topic. */
export const ROUTES: Record<string, Route[]> = {
  Agents: agentRoutes,
  Operations: operationRoutes,
  Approvals: requestRoutes,
  Log: logRoutes,
  People: peopleRoutes,
  Settings: settingsRoutes,
};
