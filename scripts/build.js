import { ensureBuilt } from "./setup/build.js";

await ensureBuilt();
