import fs from "node:fs";
import path from "node:path";
import { pidsIn, until } from "./processes";
import { sh } from "./programs";
import type { Sandbox } from "./sandbox";

const TMUX = "tmux -L overdeck";

/**
 * Stands in for Overdeck, from what its source does. `pan pause` marks the agent and kills its session, and for an
 * issue's work agent those of its reviewers and testers too. After 0.41, `pan unpause` replaces the agent's session.
 */
export function installOverdeck(box: Sandbox, version = "0.50.0") {
  const home = `${box.root}/.overdeck`;
  fs.mkdirSync(home);
  box.program(
    "pan",
    `[ "$1" = --version ] && { echo ${version}; exit; }
    echo "$1 $2" >>${home}/calls
    [ -e ${home}/broken ] && { echo Error: no database >&2; exit 1; }
    if [ "$1" = pause ]; then
      touch ${home}/agents/$2/paused
      for name in $(${TMUX} ls -F '#S' | grep -E "^$2(-review|-test|$)"); do ${TMUX} kill-session -t "=$name"; done
    else
      rm ${home}/agents/$2/paused
      ${version.startsWith("0.41.") ? ":" : `${TMUX} kill-session -t "=$2"`}
    fi`,
  );

  function record(id: string, workspace: string) {
    const [, issue, role = "work"] = id.match(/^agent-(pan-\d+)(?:-(review|test))?/) ?? [];
    const file = `${home}/agents/${id}/state.json`;
    const state = { id, issueId: issue?.toUpperCase(), role, workspace, status: "running" };
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, JSON.stringify({ ...state, sessionId: `session-of-${id}` }));
  }

  return {
    home,
    record,
    calls: () => fs.readFileSync(`${home}/calls`, "utf8").trim().split("\n"),
    /** Its script must start one other process. */
    async start(id: string, script = "setsid sleep 180 & exec sleep 180") {
      const directory = box.directory();
      if (id !== "overdeck") record(id, directory);
      box.tmux("-L", "overdeck", "new-session", "-d", "-s", id, "-c", directory, ...sh(script));
      await until(() => pidsIn(directory).length === 2);
      return directory;
    },
    /** The watchdog would restart an agent whose session went without a pause. This notes that instead. */
    watch(id: string) {
      const restart = `${TMUX} has-session -t =${id} || [ -e ${home}/agents/${id}/paused ] || touch ${home}/restarted`;
      box.bystander(sh(`for n in $(seq 3000); do ${restart}; sleep 0.02; done`));
    },
    hasRestarted: () => fs.existsSync(`${home}/restarted`),
    /** One round of its patrol, which kills the reviewers of a work agent that has no session. */
    patrol() {
      const names = box.tmux("-L", "overdeck", "ls", "-F", "#S").split("\n");
      for (const name of names)
        if (name.includes("-review") && !names.includes(name.split("-review")[0]))
          box.tmux("-L", "overdeck", "kill-session", "-t", `=${name}`);
    },
  };
}
