// For the commands that call a tool directly, which `npm start` may have left out.
import { ensureDependencies } from "./setup/dependencies.js";

ensureDependencies();
