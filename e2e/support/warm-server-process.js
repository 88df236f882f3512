// Serves one home after another with the built server. See warm-server.ts.
import { serve } from "../../dist/serve.js";

let server;
process.setMaxListeners(0);
process.on("disconnect", () => process.exit());
process.on("message", async ({ env, port, packageRoot }) => {
  try {
    if (env) {
      Object.assign(process.env, env);
      server = await serve({ host: "127.0.0.1", port, demo: false, packageRoot, onStage() {} });
    } else await server.stop();
    process.send("done");
  } catch (error) {
    console.error(error);
    process.exit(1);
  }
});
