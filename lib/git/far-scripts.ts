// POSIX shell for a directory that is reached only by running commands, which take no input.

import { shellJoin, shellQuote } from "@/lib/util/shell";
import { type GitCall, PACKAGES_FOLDER, SEARCH_DEPTH, type Setting } from "./machine";

export const NO_REPOSITORY = 40;

/** Any bytes as an argument, for `printf %b` to turn back. */
export function escaped(bytes: string): string {
  return bytes.replace(/[^ -[\]-~]/g, (byte) => `\\0${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}

/** The one place where git is started on another machine: as this function, in the current directory. */
function defineGit(settings: Setting[]): string {
  const flags = shellJoin(settings.flatMap(([key, value]) => ["-c", `${key}=${value}`]));
  return `export GIT_OPTIONAL_LOCKS=0 LC_ALL=C
git() { command git -c safe.directory="$PWD" ${flags} "$@"; }`;
}

/** Takes the root, and the input as `escaped` gives it. */
export function gitScript({ args, settings, env, wanted }: GitCall): string {
  const variables = Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}`);
  const run = `printf %b "$2" | git ${shellJoin(args)}`;
  const trim =
    wanted && ("bytes" in wanted ? `head -c ${wanted.bytes}` : `grep -E ${shellQuote(wanted.lines.source)}`);
  // A pipe's status is that of its last command, so git's own comes back on a descriptor.
  const last = trim ? `exec 3>&1\nexit "$({ { ${run}; echo $? >&4; } | ${trim} >&3; } 4>&1)"` : run;
  return ['cd -P "$1" || exit 1', defineGit(settings), ...variables, last].join("\n");
}

/** Prints the fields of a `Location`, each before a NUL. */
export function locateScript(settings: Setting[]): string {
  return `cd -P "$1" || exit 1
start=$PWD
until [ -e .git ]; do [ "$PWD" = / ] && exit ${NO_REPOSITORY}; cd ..; done
command -v git >/dev/null || { echo "it has a repository, but no git to read it with" >&2; exit 1; }
${defineGit(settings)}
set -e
own=$(git rev-parse --absolute-git-dir)
common=$(git rev-parse --git-common-dir)
printf '%s\\0' "$PWD" "$start" "$own" "$(cd -P "$common" && pwd)" "$(ls "$own")"`;
}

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

/** Prints the folders that `foldersWith` gives, each before a NUL. */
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
