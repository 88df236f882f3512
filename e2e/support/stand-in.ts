import fs from "node:fs";
import path from "node:path";
import { Curfew } from "./curfew";
import { until } from "./processes";

/** A server with the stand-in for Claude Code on its PATH, as `claude`. */
export class CurfewWithClaude extends Curfew {
  constructor(options = {}) {
    super(options);
    const script = fs.readFileSync(path.join(import.meta.dirname, "stand-in-claude.js"), "utf8");
    const program = this.program("claude", "");
    fs.writeFileSync(program, `#!${process.execPath}\n${script}`);
    fs.writeFileSync(path.join(path.dirname(program), "package.json"), '{ "type": "module" }');
  }

  async claude(name: string, { quirks = "", args = [], env = {}, ...fields } = {}) {
    const agent = await this.spawn(name, ["claude", ...args], { env: { QUIRKS: quirks, ...env }, ...fields });
    await this.untilActivity(agent, "idle");
    return agent;
  }

  /** What the stand-ins in the agent's directory logged under `key`. */
  logged({ directory }, key: string) {
    const entries = fs
      .readFileSync(`${directory}.log`, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    return entries.flatMap((entry) => (key in entry ? [entry[key]] : []));
  }

  async tell(agent, text: string) {
    await this.cli("tell", agent.id, text);
    await until(() => this.logged(agent, "submitted").includes(text));
  }
}
