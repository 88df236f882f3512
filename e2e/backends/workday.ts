// A dozen real agents, each in a window of its owner's tmux and in a work tree of its own.
import fs from "node:fs";
import { until } from "../support/processes";
import { UnprivilegedCurfew } from "../support/unprivileged";
import { setUpCli, startModel } from "./agent-clis";

const CLAUDE = "claude --allowedTools='Bash(sleep:*),Bash(echo:*)'";
const CODEX = "codex -m gpt-5.1-codex -s danger-full-access";

/** By window: the line that is typed there, its task, what the model makes of that, and its reply. */
export const CAST = {
  docs: [
    CLAUDE,
    "Document the refund API",
    "SAY:docs",
    "The refund page is written. Should I link it from the index?",
  ],
  schema: [
    CLAUDE,
    "Add an index for order lookups",
    "SAY:schema",
    "The migration is ready, and the lookup now uses it.",
  ],
  styles: [
    CLAUDE,
    "Move the cart to the new colours",
    "SAY:styles",
    "The cart uses the new colours in both themes.",
  ],
  checkout: [CLAUDE, "Split the checkout into steps", "WORK:checkout"],
  auth: [CLAUDE, "Fix the login test", "RUN:touch"],
  search: [CLAUDE, "Speed up the product search", "ERR:limit"],
  emails: [CODEX, "Translate the order emails", "SAY:emails", "All six emails are translated."],
  images: [CODEX, "Resize images on upload", "SAY:images", "Uploads are now resized to three widths."],
  reports: [
    CODEX,
    "Export the sales report as CSV",
    "SAY:reports",
    "The export works. Do you want totals in it?",
  ],
  importer: [CODEX, "Import the old catalogue", "WORK:importer"],
  lint: ["claude -p", "Clear the next lint warning", "SAY:lint", "One warning fewer."],
  billing: [CLAUDE, "Fix the flaky invoice test", "STUCK:100000"],
};

const PHRASES = Object.fromEntries(
  Object.values(CAST).map(([, task, marker, reply]) => [task, { marker, reply }]),
);

function lineOf(name: string) {
  const [command, task] = CAST[name];
  const once = `${command} '${task}'`;
  return name === "lint" ? `for round in $(seq 200); do ${once}; sleep 4; done` : once;
}

export class Workday extends UnprivilegedCurfew {
  private requests = [];
  private modelUrl = "http://127.0.0.1:0";

  treeOf = (name: string) => `${this.work}/shop-${name}`;
  shown = (window: string) => this.tmux("capture-pane", "-p", "-J", "-t", `work:${window}`);

  /** How often the model has been called in this agent's conversation. */
  callsOf(name: string) {
    return this.requests.filter(({ markers }) => markers[0] === CAST[name][2]).length;
  }

  /** What is there after each boot: the model, and an empty tmux session. */
  async boot() {
    const port = /\d+$/.exec(this.modelUrl)[0];
    this.modelUrl = await startModel(this, port, (request) => this.requests.push(request), PHRASES);
    if (port === "0") this.setUp();
    this.tmux("new-session", "-d", "-s", "work", "-x", "160", "-y", "40", "-c", this.work, "bash", "--norc");
  }

  private setUp() {
    const shop = `${this.work}/shop`;
    fs.renameSync(this.repository(), shop);
    for (const cli of ["claude", "codex"])
      Object.assign(this.env, setUpCli(cli, this.root, this.modelUrl, shop));
    for (const name of Object.keys(CAST)) this.git(shop, "worktree", "add", "-b", name, this.treeOf(name));
    for (const name of ["billing", "checkout", "docs"])
      fs.writeFileSync(`${this.treeOf(name)}/draft.txt`, name);
    this.handOver();
  }

  /** The loop again, this time from a script, which can be started again. */
  restartLoopFromScript() {
    fs.writeFileSync(`${this.work}/lint.sh`, lineOf("lint"));
    this.tmux("send-keys", "-t", "work:lint", "clear; sh ../lint.sh", "Enter");
  }

  async openWindow(name: string) {
    this.tmux("new-window", "-d", "-t", "work:", "-n", name, "-c", this.treeOf(name), "bash", "--norc");
    this.tmux("send-keys", "-t", `work:${name}`, lineOf(name), "Enter");
    await until(() => this.callsOf(name) > 0, 120_000).catch(() => {
      throw new Error(`${name} never called the model:\n${this.shown(name)}`);
    });
  }
}
