import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { until } from "./processes";
import { ROOT, Sandbox } from "./sandbox";

export const BIN = path.join(ROOT, "bin", "curfew.js");

/** The production build, served from a sandbox and driven as its users drive it. */
export class Curfew extends Sandbox {
  server: ChildProcess;
  output = "";
  url = "";
  bin = BIN;
  nodeFlags = [];
  token = "";
  /** Set while the test's own process or a `WarmServer` serves this home. */
  stopHosted: (() => Promise<void>) | null = null;

  constructor({ grace = "1s", limits = "", config = "", template = true } = {}) {
    super();
    fs.mkdirSync(this.home);
    // `within` keeps the agent CLIs of whoever runs the tests from being found and adopted.
    fs.writeFileSync(
      path.join(this.home, "config.yaml"),
      `adopt:\n  within: [${this.root}]\nlimits: { grace: ${grace}, turn: 1s, ${limits} }\n${config}`,
    );
    if (template)
      fs.cpSync(process.env.TEST_DATABASE_TEMPLATE, path.join(this.home, "database"), { recursive: true });
  }

  /** Adds keys to config.yaml, for the next start. */
  configure(keys: Record<string, unknown>) {
    const lines = Object.entries(keys).map(([key, value]) => `\n${key}: ${JSON.stringify(value)}`);
    fs.appendFileSync(path.join(this.home, "config.yaml"), lines.join(""));
    return this;
  }

  /** See faults-preload.js for what a test can then do to the server. */
  withFaults() {
    this.nodeFlags = ["--import", path.join(ROOT, "e2e", "support", "faults-preload.js")];
    return this;
  }

  async metrics() {
    return (
      await fetch(`${this.url}/api/v1/metrics`, { headers: { authorization: `Bearer ${this.token}` } })
    ).text();
  }

  /** A restart keeps the port. */
  get port() {
    return this.url ? Number(new URL(this.url).port) : 0;
  }

  /** Starts the build in a process of its own. It takes over from a server that runs elsewhere. */
  async start(...args: string[]) {
    await this.stopHosted?.();
    const port = String(this.port);
    this.output = "";
    this.server = spawn(process.execPath, [...this.nodeFlags, this.bin, "serve", "--port", port, ...args], {
      cwd: this.root,
      env: this.env,
      ...this.owner,
    });
    for (const stream of [this.server.stdout, this.server.stderr]) {
      stream.on("data", (chunk) => {
        this.output += chunk;
      });
    }
    await until(() => {
      if (this.server.exitCode !== null) throw new Error(`The server did not start:\n${this.output}`);
      return this.output.includes("/sign-in/link");
    }, 60_000);
    return this.readClientFile();
  }

  readClientFile(): this {
    return Object.assign(this, JSON.parse(fs.readFileSync(path.join(this.home, "client.json"), "utf8")));
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    if (this.stopHosted && signal !== "SIGTERM")
      throw new Error(`${signal} needs a process of its own: call \`start\`.`);
    await this.stopHosted?.();
    if (!this.server || this.server.exitCode !== null || this.server.signalCode) return;
    this.server.kill(signal);
    await once(this.server, "exit");
  }

  async close() {
    await this.stop();
    await super.close();
  }

  run(args: string[], { cwd = this.root, env = {} } = {}) {
    return new Promise<{ status: number; stdout: string; stderr: string }>((resolve) =>
      execFile(
        process.execPath,
        [this.bin, ...args],
        { cwd, env: { ...this.env, ...env }, maxBuffer: 2 ** 28, ...this.owner },
        (error, stdout, stderr) => resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
      ),
    );
  }

  /** Runs a command with --json, and returns its answer with the exit status. */
  async cli(...args: string[]) {
    const end = args.includes("--") ? args.indexOf("--") : args.length;
    const { status, stdout } = await this.run(args.toSpliced(end, 0, "--json"));
    return { status, ...JSON.parse(stdout) };
  }

  /** A route may start with its method. Without one it is a GET, or with a body a POST. */
  async api(route: string, body?: unknown, token = this.token, headers = {}) {
    const [, method = body === undefined ? "GET" : "POST", path] = route.match(/^(?:([A-Z]+) )?(.*)$/s);
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    return { httpStatus: response.status, ...(await response.json()) };
  }

  async spawn(name: string, command: string[], fields: Record<string, unknown> = {}) {
    const { agent, error } = await this.api("/agents", {
      name,
      command,
      cwd: fields.cwd ?? this.directory(),
      ...fields,
    });
    if (error) throw new Error(error.message);
    return agent;
  }

  /** Calls REST and the command line with this token. */
  as(token: string) {
    return {
      token,
      api: (route: string, body?: unknown) => this.api(route, body, token),
      ask: (verb: string, targets: { id: string }[], options = {}) =>
        this.api(
          "/operations",
          { verb, targets: targets.map(({ id }) => id), reason: "test", options },
          token,
        ),
      cli: async (...args: string[]) => {
        const end = args.includes("--") ? args.indexOf("--") : args.length;
        const { stdout, ...rest } = await this.run(args.toSpliced(end, 0, "--json"), {
          env: { CURFEW_TOKEN: token },
        });
        return { ...rest, ...JSON.parse(stdout) };
      },
    };
  }

  async person(name: string, role: string, fields = {}) {
    const { user, invitation, error } = await this.api("/users", { name, role, ...fields });
    if (error) throw new Error(error.message);
    return { ...user, invitation, ...this.as((await this.api("/tokens", { user: name })).token) };
  }

  /** An agent whose own token the test then calls with. */
  async caller(name: string, fields = {}) {
    const agent = await this.spawn(
      name,
      ["sh", "-c", 'echo "$CURFEW_TOKEN" >"$PWD.token"; echo ready; exec sleep 420'],
      fields,
    );
    await this.untilPrinted(agent, "ready");
    return { ...agent, ...this.as(fs.readFileSync(`${agent.directory}.token`, "utf8").trim()) };
  }

  async phases(agents: { id: string }[]) {
    return Promise.all(agents.map(async (agent) => (await this.agent(agent)).phase));
  }

  async adopt(session: string) {
    const { agents, error } = await this.api("/adoptions", { sessions: [session] });
    if (error) throw new Error(error.message);
    return agents[0];
  }

  async agent({ id }: { id: string }) {
    return (await this.api(`/agents/${id}`)).agent;
  }

  async screen({ id }: { id: string }) {
    return (await this.api(`/agents/${id}/screen`)).text ?? "";
  }

  untilPrinted(agent: { id: string }, text: string) {
    return until(async () => (await this.screen(agent)).includes(text));
  }

  /** Records a verb and returns its operation at once. */
  async request(verb: string, { id }: { id: string }, options = {}) {
    const { operations, error } = await this.api("/operations", {
      verb,
      targets: [id],
      reason: "test",
      options,
    });
    if (error) throw new Error(error.message);
    return operations[0];
  }

  async operation({ id }: { id: string }) {
    return (await this.api(`/operations/${id}`)).operation;
  }

  untilOperation(operation: { id: string }, isThere: (operation) => unknown = isSettled) {
    return until(async () => {
      const current = await this.operation(operation);
      return isThere(current) && current;
    }, 60_000);
  }

  /** Records a verb, and waits until it has ended or is blocked. */
  async perform(verb: string, agent: { id: string }, options = {}) {
    return this.untilOperation(await this.request(verb, agent, options));
  }

  /** Types into a spawned agent's terminal, as a person who has attached would. */
  async type({ id }: { id: string }, ...keys: string[]) {
    const [, , socket, , , pane] = (await this.api(`/agents/${id}/screen`)).attachCommand;
    this.tmux("-S", socket, "send-keys", "-t", pane, ...keys);
  }

  untilActivity(agent: { id: string }, activity: string) {
    return until(async () => {
      const current = await this.agent(agent);
      return current.activity === activity && current;
    }, 60_000).catch(async (cause) => {
      const { phase, activity: seen, vitals } = await this.agent(agent);
      const state = `${phase} and ${seen}, not ${activity}. ${vitals?.evidence}`;
      throw new Error(`It is ${state}\n${await this.screen(agent)}`, { cause });
    });
  }

  /** Oldest first. */
  async events({ id }: { id: string }) {
    return (await this.api(`/log?agent=${id}&limit=1000`)).events.reverse();
  }
}

const isSettled = ({ status, steps }) =>
  status !== "running" &&
  status !== "awaiting-approval" &&
  (status !== "blocked" || steps.some((step) => step.needsPerson));

export const isInGrace = ({ steps }) =>
  steps.some(({ status, detail }) => status === "running" && detail?.startsWith("Sent SIGTERM"));
