// Stands in for Herdr: its socket protocol, over real processes on real terminals, which a private tmux provides.
// Usage: stand-in-herdr.js SOCKET. Every message is also appended to SOCKET.log.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const socket = process.argv[2];
const panes = new Map();
/** By workspace id, for those that belong to a repository. */
const worktrees = new Map();
let made = 0;

const tmux = (...args) =>
  execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", `${socket}.pty`, ...args], {
    encoding: "utf8",
    stdio: "pipe",
    cwd: "/",
  }).trimEnd();
const refusal = (code) => Object.assign(new Error(code.replaceAll("_", " ")), { code });

function sessionOf(pid) {
  try {
    const [state, , , session] = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return state === "Z" ? null : Number(session);
  } catch {
    return null;
  }
}

function open(workspace, { command = ["bash", "--norc", "-i"], cwd = "/", label }) {
  const id = `${workspace}:p${++made}`;
  // Through a file, because tmux would read some arguments as its own.
  const script = `${socket}.${made}.sh`;
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  fs.writeFileSync(
    script,
    `cd ${quoted(cwd)}; unset TMUX TMUX_PANE; export HERDR_PANE_ID=${id}; exec ${command.map(quoted).join(" ")}`,
  );
  const [target, pid] = tmux(
    "start-server",
    ";",
    "set",
    "-g",
    "exit-empty",
    "off",
    ";",
    "new-session",
    "-d",
    "-x",
    "120",
    "-y",
    "36",
    "-P",
    "-F",
    "#{pane_id} #{pane_pid}",
    "sh",
    script,
  ).split(" ");
  const info = {
    pane_id: id,
    terminal_id: `term_${process.pid}_${made}`,
    workspace_id: workspace,
    tab_id: `${workspace}:t1`,
    focused: false,
    agent_status: "unknown",
    revision: 0,
    label,
  };
  panes.set(id, { target, pid: Number(pid), info });
  return info;
}

function find(id) {
  if (!panes.has(id)) throw refusal("pane_not_found");
  return panes.get(id);
}

const panesIn = (workspace) => [...panes.values()].filter(({ info }) => info.workspace_id === workspace);

/** Herdr forgets the conversation of an agent that it had detected, once the pane is back at its shell. */
function noticeExit({ pid, info }) {
  if (!info.agent || !info.agent_session) return;
  const foreground = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[5];
  if (Number(foreground) === pid) Object.assign(info, { agent: undefined, agent_session: undefined });
}

/** As Herdr does: only the pane's own session is signalled, so a process that left it survives. */
async function close({ pid, info }) {
  const members = fs
    .readdirSync("/proc")
    .map(Number)
    .filter((other) => other > 1 && sessionOf(other) === pid);
  for (const signal of ["SIGHUP", "SIGTERM", "SIGKILL"]) {
    const left = members.filter((member) => sessionOf(member) === pid);
    for (const member of left) {
      try {
        process.kill(member, signal);
      } catch {
        // It ended just now.
      }
    }
    if (left.length > 0) await sleep(50);
  }
  panes.delete(info.pane_id);
}

const KEYS = {
  enter: "Enter",
  esc: "Escape",
  backspace: "BSpace",
  up: "Up",
  down: "Down",
  left: "Left",
  right: "Right",
  "ctrl+c": "C-c",
};
const OK = { type: "ok" };

const METHODS = {
  ping: () => ({ type: "pong", version: "0.8.2", protocol: 20 }),
  "pane.list": () => ({ type: "pane_list", panes: [...panes.values()].map(({ info }) => info) }),
  "pane.process_info": ({ pane_id }) => ({
    type: "pane_process_info",
    process_info: { pane_id, shell_pid: find(pane_id).pid },
  }),
  "pane.read"({ pane_id, source, format = "text", lines = 80 }) {
    const { target, info } = find(pane_id);
    const text = tmux(
      "capture-pane",
      "-p",
      "-e",
      "-t",
      target,
      ...(source === "visible" ? [] : ["-S", `-${lines}`]),
    );
    return {
      type: "pane_read",
      read: {
        pane_id,
        workspace_id: info.workspace_id,
        tab_id: info.tab_id,
        source,
        format,
        text,
        revision: 0,
        truncated: false,
      },
    };
  },
  "pane.send_input"({ pane_id, text }) {
    fs.writeFileSync(`${socket}.paste`, text);
    tmux("load-buffer", `${socket}.paste`, ";", "paste-buffer", "-p", "-d", "-t", find(pane_id).target);
    return OK;
  },
  "pane.send_keys"({ pane_id, keys }) {
    if (keys.some((key) => !KEYS[key] && key.length > 1)) throw refusal("invalid_key");
    tmux("send-keys", "-t", find(pane_id).target, ...keys.map((key) => KEYS[key] ?? key));
    return OK;
  },
  "pane.report_metadata"({ pane_id, tokens }) {
    find(pane_id).info.tokens = tokens;
    return OK;
  },
  "pane.report_agent"({ pane_id, agent, state }) {
    Object.assign(find(pane_id).info, { agent, agent_status: state });
    return OK;
  },
  "pane.report_agent_session"({ pane_id, source, agent, agent_session_id: value }) {
    find(pane_id).info.agent_session = { source, agent, kind: "id", value };
    return OK;
  },
  /** The last pane of a repository's main workspace takes the group with it, as Herdr does when set not to ask first. */
  async "pane.close"({ pane_id }) {
    const pane = find(pane_id);
    const { workspace_id } = pane.info;
    const isLast = panesIn(workspace_id).length === 1;
    const takesGroup = isLast && worktrees.get(workspace_id)?.is_linked_worktree === false;
    for (const one of takesGroup ? [...worktrees.keys()].flatMap(panesIn) : [pane]) await close(one);
    return OK;
  },
  "workspace.list": () => ({
    type: "workspace_list",
    workspaces: [...new Set([...panes.values()].map(({ info }) => info.workspace_id))].map((id, index) => ({
      workspace_id: id,
      number: index + 1,
      label: id,
      focused: false,
      pane_count: panesIn(id).length,
      tab_count: 1,
      active_tab_id: `${id}:t1`,
      agent_status: "unknown",
      worktree: worktrees.get(id),
    })),
  }),
  /** Terminals get new ids and lose their tokens. Unlike in Herdr, the panes' processes keep their parent. */
  "server.live_handoff"() {
    for (const { info } of panes.values())
      Object.assign(info, { terminal_id: `term_${process.pid}_${++made}`, tokens: undefined });
    return OK;
  },
  "workspace.create"({ cwd, label = "" }) {
    const pane = open(`w${made + 1}`, { cwd });
    // Here a directory with one of these files is a checkout of the one repository.
    const kind = ["main", "linked"].find((name) => fs.existsSync(`${cwd}/.${name}-checkout`));
    const repository = { repo_key: "repo", repo_name: "repo", repo_root: "/repo", checkout_path: cwd };
    if (kind) worktrees.set(pane.workspace_id, { ...repository, is_linked_worktree: kind === "linked" });
    const common = {
      workspace_id: pane.workspace_id,
      number: 1,
      label,
      focused: false,
      pane_count: 1,
      agent_status: "unknown",
    };
    return {
      type: "workspace_created",
      workspace: { ...common, tab_count: 1, active_tab_id: pane.tab_id },
      tab: { ...common, tab_id: pane.tab_id },
      root_pane: pane,
    };
  },
  async "layout.apply"({ tab_id, root }) {
    const old = [...panes.values()].find(({ info }) => info.tab_id === tab_id);
    const { pane_id, workspace_id } = open(old.info.workspace_id, root);
    await close(old);
    return {
      type: "layout_apply",
      layout: { workspace_id, tab_id, zoomed: false, focused_pane_id: pane_id, root: { ...root, pane_id } },
    };
  },
};

async function answer(request) {
  for (const [id, { pid }] of panes) if (sessionOf(pid) === null) panes.delete(id);
  try {
    panes.forEach(noticeExit);
    if (!METHODS[request.method]) throw refusal("invalid_request");
    return { id: request.id, result: await METHODS[request.method](request.params) };
  } catch (error) {
    return { id: request.id, error: { code: error.code ?? "pane_not_found", message: error.message } };
  }
}

net
  .createServer((connection) => {
    connection.on("error", () => {});
    readline
      .createInterface({ input: connection })
      .on("error", () => {})
      .once("line", async (line) => {
        const request = JSON.parse(line);
        const response = await answer(request);
        fs.appendFileSync(`${socket}.log`, `${JSON.stringify({ request, response })}\n`);
        connection.end(`${JSON.stringify(response)}\n`);
      });
  })
  .listen(socket);
setTimeout(() => process.exit(), 180_000);
