import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { ask } from "../../lib/backends/drivers/herdr/client";
import { pidsIn, until } from "./processes";
import type { Sandbox } from "./sandbox";

let ajv: Ajv2020;

/** HERDR_SCHEMA names the output of `herdr api schema --json`, which is Herdr's to publish and not ours. */
function checkAgainstSchema(messages) {
  ajv ??= new Ajv2020({ strict: false, validateFormats: false }).addSchema(
    JSON.parse(fs.readFileSync(process.env.HERDR_SCHEMA, "utf8")),
    "herdr",
  );
  for (const { request, response } of messages)
    for (const [kind, message] of [
      ["request", request],
      [response.error ? "error_response" : "success_response", response],
    ])
      assert.ok(
        ajv.validate(`herdr#/schemas/${kind}`, message),
        `Not a Herdr ${kind}: ${JSON.stringify(message)}`,
      );
}

/** The stand-in for Herdr, at the place in the sandbox where Curfew looks for that session. */
export async function startHerdr(box: Sandbox, session = "") {
  const socket = path.join(box.root, ".config", "herdr", session && `sessions/${session}`, "herdr.sock");
  fs.mkdirSync(path.dirname(socket), { recursive: true });
  const pid = box.bystander(
    [process.execPath, path.join(import.meta.dirname, "stand-in-herdr.js"), socket],
    box.root,
  );
  // The socket's file is there a moment before anything listens on it.
  await until(() => ask(socket, "pane.list", {}).catch(() => null));
  fs.rmSync(`${socket}.log`);
  const messages = () =>
    fs.existsSync(`${socket}.log`)
      ? fs
          .readFileSync(`${socket}.log`, "utf8")
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  box.onClose(() => {
    spawnSync("tmux", ["-S", `${socket}.pty`, "kill-server"]);
    if (process.env.HERDR_SCHEMA) checkAgainstSchema(messages());
  });
  return {
    socket,
    pid,
    messages,
    ask: (method, params = {}) => ask(socket, method, params),
    /** A pane with a shell, into which a command is typed. */
    async pane(line: string, cwd = box.directory()) {
      const { pane_id } = (await ask(socket, "workspace.create", { cwd })).root_pane;
      await ask(socket, "pane.send_input", { pane_id, text: line });
      await ask(socket, "pane.send_keys", { pane_id, keys: ["enter"] });
      await until(() => pidsIn(cwd).length > 1);
      return { pane_id, directory: cwd };
    },
  };
}
