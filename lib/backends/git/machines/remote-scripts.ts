// POSIX shell scripts for a remote directory. Remote commands get no stdin, so input travels as arguments.

import { shellJoin, shellQuote } from "@/lib/util/shell";
import { LINKED_NAMES } from "../location";
import { type GitCall, type Location, PACKAGES_FOLDER, SEARCH_DEPTH } from "../machine";
import { LIST_CONFIG } from "../repository-config";

export const NO_REPOSITORY = 40;

/** Git looks for no repository, so it reads only the user's and the system's config. */
const GIT_OUTSIDE = "GIT_DIR=/dev/null LC_ALL=C git";

/** Makes the folder `$stand_in`, which is removed when the script ends. An image may have no writable /tmp. */
function standInScript(
  { gitDirectory, commonDirectory, formatFile, fetchKeys }: Location,
  name: string,
): string {
  const config = shellQuote(`${commonDirectory}/config`);
  const copies = fetchKeys.map(
    (key) =>
      `value=$(${GIT_OUTSIDE} config --no-includes --file ${config} ${shellQuote(key)}) &&
  ${GIT_OUTSIDE} config --file "$stand_in/config" -- ${shellQuote(key)} "$value"`,
  );
  return `stand_in=
for parent in "\${TMPDIR:-/tmp}" /dev/shm ${shellQuote(gitDirectory)}; do
  mkdir -m 700 "$parent/${name}" 2>/dev/null && stand_in=$parent/${name} && break
done
[ -n "$stand_in" ] || { echo "fatal: it has no folder that Curfew can write to" >&2; exit 128; }
trap 'rm -rf "$stand_in"' EXIT
trap 'exit 128' HUP INT TERM
printf %s ${shellQuote(formatFile)} >"$stand_in/config" || exit 128
ln -s ${shellJoin(LINKED_NAMES.map((linked) => `${commonDirectory}/${linked}`))} "$stand_in" || exit 128
${copies.join("\n")}`;
}

/** The only script that runs git in a remote repository. $1 is the root, and $2 the input from `printfEscaped`. */
export function gitScript({ location, args, settings, env, wanted }: GitCall, standInName: string): string {
  const variables = Object.entries({
    GIT_OPTIONAL_LOCKS: "0",
    // A partial clone may fetch what its bundle needs, but not through a remote helper named in a URL.
    GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file",
    LC_ALL: "C",
    ...env,
    GIT_DIR: location.gitDirectory,
    GIT_WORK_TREE: location.root,
  }).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
  const flags = settings.flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  const run = `printf %b "$2" | GIT_COMMON_DIR=$stand_in git ${shellJoin([...flags, ...args])}`;
  const trim =
    wanted && ("bytes" in wanted ? `head -c ${wanted.bytes}` : `grep -E ${shellQuote(wanted.lines.source)}`);
  // A pipe's status is that of its last command, so git's own comes back on a descriptor.
  const last = trim ? `exec 3>&1\nexit "$({ { ${run}; echo $? >&4; } | ${trim} >&3; } 4>&1)"` : run;
  return ['cd -P "$1" || exit 1', standInScript(location, standInName), ...variables, last].join("\n");
}

/** Prints the fields of a `FoundRepository`, each ended by a NUL. It avoids git, which would obey `core.worktree`. */
export const FIND = `cd -P "$1" || exit 1
start=$PWD
until [ -e .git ]; do [ "$PWD" = / ] && exit ${NO_REPOSITORY}; cd ..; done
command -v git >/dev/null || { echo "it has a repository, but no git to read it with" >&2; exit 1; }
folder() (CDPATH=; [ -n "$2" ] && cd -P "$1" && cd -P -- "$2" && pwd) 2>/dev/null
pointer() { [ -f "$1" ] && head -c 8192 "$1" | tr -d '\\r'; }
list() { [ ! -f "$1" ] || ${GIT_OUTSIDE} ${shellJoin(LIST_CONFIG)} "$1"; }
own=.git
[ -d .git ] || { own=$(pointer .git); own=\${own#gitdir: }; }
own=$(folder . "$own") && common=$(folder "$own" "$(pointer "$own/commondir" || echo .)") && [ -e "$own/HEAD" ] ||
  { echo "its .git leads to no repository" >&2; exit 1; }
back=$(pointer "$own/gitdir")
printf '%s\\0' "$PWD" "$start" "$own" "$common" "$(folder "$own" "\${back%/*}")" "$(ls "$own")"
list "$common/config" && list "$own/config.worktree"`;

/** Takes the root and escaped paths, and runs `body` with each as `$p`. */
const forEachPath = (body: string): string => `cd "$1" || exit 1
shift
for p; do
  case $p in *\\\\*) p=$(printf %bx "$p"); p=\${p%x};; esac
  p=./$p
  ${body}
done`;

export const KINDS = forEachPath(`if [ -h "$p" ]; then echo file
  elif [ ! -e "$p" ]; then
    while [ ! -e "$p" ]; do p=\${p%/*}; done
    if [ -d "$p" ] && [ ! -x "$p" ]; then echo unreadable; else echo missing; fi
  elif [ ! -r "$p" ]; then echo unreadable
  elif [ ! -d "$p" ]; then echo file
  elif [ -n "$(ls -A "$p")" ]; then echo folder
  else echo empty; fi`);

/** Prints the result of `foldersWith`, each folder ended by a NUL. */
export const searchScript = (marker: string): string => `search() {
  if [ -e "$1"${shellQuote(marker)} ]; then printf '%s\\0' "\${1#./}"; return; fi
  case \${1%/*/} in */${PACKAGES_FOLDER}) return;; esac
  [ "$2" -gt 0 ] || return 0
  for d in "$1"*/ "$1".[!.]*/; do
    if [ -d "$d" ] && [ ! -h "\${d%/}" ]; then search "$d" $(($2 - 1)); fi
  done
}
${forEachPath(`search "$p" ${SEARCH_DEPTH}`)}`;

export const REMOVE = 'rm -f "$1" "$1.lock"';

export const LIST = 'cd "$1" && ls | head -n 20';

export const READ = '[ -f "$1" ] && head -c "$2" "$1"';

/** Prints nothing for a file that is not there. */
export const READ_WHOLE = '[ ! -e "$1" ] || cat "$1"';
