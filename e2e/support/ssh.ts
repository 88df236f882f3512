import fs from "node:fs";
import { startRelay } from "./relay";
import { endTmuxServersIn, type Sandbox } from "./sandbox";
import { startTestbed } from "./testbeds";

/** A real sshd on loopback, reached through a relay. */
export async function startHost() {
  const bed = await startTestbed("sshd");
  const direct = fs.readFileSync(bed.env.SSH_CONFIG, "utf8");
  const port = Number(direct.match(/Port (\d+)/)[1]);
  const relay = await startRelay(port);
  const config = `${bed.state}/relayed_config`;
  fs.writeFileSync(
    config,
    direct.replace(/Port \d+/, `Port ${relay.port}\n  HostKeyAlias [127.0.0.1]:${port}`),
  );
  return {
    relay,
    config,
    /** The home folder of a login. */
    home: `${bed.state}/home`,
    settings: (sandbox: Sandbox, name = "host") => ({
      ...{ driver: "ssh", host: "testbed", config, node: process.execPath },
      home: sandbox.otherHome(name),
    }),
    async down() {
      relay.close();
      endTmuxServersIn(`${bed.state}/home`);
      await bed.down();
    },
  };
}

export type Host = Awaited<ReturnType<typeof startHost>>;
