import type { Route } from "../route";
import { agentRoutes } from "./agents";
import { fleetRoutes } from "./fleet";
import { logRoutes } from "./log";
import { operationRoutes } from "./operations";
import { peopleRoutes } from "./people";
import { requestRoutes } from "./requests";
import { scheduleRoutes } from "./schedules";
import { serverRoutes } from "./server";
import { settingsRoutes } from "./settings";
import { snapshotRoutes } from "./snapshots";
import { spendRoutes } from "./spend";

/** Every route of REST, by topic. */
export const ROUTES = {
  Agents: agentRoutes,
  "Spend and conversations": spendRoutes,
  Operations: operationRoutes,
  Fleet: fleetRoutes,
  Schedules: scheduleRoutes,
  Approvals: requestRoutes,
  Log: logRoutes,
  People: peopleRoutes,
  Settings: settingsRoutes,
  Snapshots: snapshotRoutes,
  Server: serverRoutes((): Record<string, Route[]> => ROUTES),
};
