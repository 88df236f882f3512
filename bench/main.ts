import os from "node:os";
import { conversations } from "./conversations";
import { joining } from "./joining";
import { kills } from "./kills";
import { largeFleet } from "./large-fleet";
import { longLog } from "./long-log";
import { starts } from "./starts";
import { transcripts } from "./transcripts";
import { trees } from "./trees";

const SUITES = {
  kills,
  trees,
  "large-fleet": largeFleet,
  "long-log": longLog,
  transcripts,
  joining,
  conversations,
  starts,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SUITES);
const unknown = chosen.find((name) => !Object.hasOwn(SUITES, name));
if (unknown)
  throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(SUITES).join(", ")}.`);

console.log(`Node ${process.version}, ${os.availableParallelism()} × ${os.cpus()[0].model}`);
for (const name of chosen) await SUITES[name]();
