import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { onTestFinished } from "vitest";
import type { Sandbox } from "./sandbox";

/** Stands in for AI Maestro, from what its source does. Its API only notes each call. */
export async function startMaestro() {
  const calls: string[] = [];
  const api = http.createServer(
    ({ method, url }, response) => void response.end(String(calls.push(`${method} ${url}`))),
  );
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void api.close());
  return {
    calls,
    config: `tools: { maestro: { url: "http://127.0.0.1:${api.address().port}" } }`,
    save(box: Sandbox, name: "agents/registry" | "teams/teams", content: unknown) {
      const file = `${box.root}/.aimaestro/${name}.json`;
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    },
    /** Its wake starts the agent unless a session has its name: a shell, into which the program is typed. */
    wake(box: Sandbox, name: string, directory: string) {
      if (box.tmux("ls", "-F", "#S").split("\n").includes(name)) return;
      box.tmux("new-session", "-d", "-s", name, "-c", directory, "bash", "--norc", "-i");
      box.tmux("send-keys", "-t", `=${name}:`, "sleep 180", "Enter");
    },
  };
}
