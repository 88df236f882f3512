// Test agents. Each ends by itself within three minutes, even if its test never gets to it.

const sh = (script: string) => ["sh", "-c", script];

/** Prints, and appends to a file beside its directory, twenty times a second. It has one lasting child. */
export const COUNTER = sh(
  'sleep 180 & i=0; while [ $i -lt 3000 ]; do i=$((i+1)); echo "tick $i"; echo $i >>"$PWD.count"; sleep 0.05; done',
);

/** Prints all the time, and its screen never changes. */
export const PARROT = sh("for n in $(seq 300); do printf '\\rretrying'; sleep 0.5; done");

/** Runs a step again and again for under three minutes, however fast the machine is. */
export const looping = (step: string) =>
  sh(`end=$(($(date +%s) + 170)); while [ $(date +%s) -lt $end ]; do ${step}; done`);

export const SLEEPER = ["sleep", "180"];

/** It and its child ignore SIGHUP and SIGTERM. */
export const STUBBORN = sh("trap '' HUP TERM; sleep 180 & echo ready; wait");

/** Four processes: a child, a grandchild's parent, and a child in a session of its own. */
export const FAMILY = sh("sleep 180 & setsid sleep 180 & sh -c 'sleep 180; :' & echo ready; wait");

/** Takes a moment over SIGTERM, then leaves a note beside its directory. */
export const POLITE = sh(
  `trap 'sleep 0.3; echo bye >"$PWD.note"; echo farewell; exit 0' TERM; echo ready; sleep 180 & wait`,
);

/** Makes a repository where it stands, with one commit, a changed file and a new one. */
export const DIRTY_CLONE =
  "git init -q -b main; echo old >tracked.txt; git add .; git -c user.name=T -c user.email=t@t commit -qm one; echo changed >tracked.txt; echo new >new.txt; echo ready; exec sleep 180";

export { sh };
