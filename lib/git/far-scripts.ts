// POSIX shell for a directory that is reached only by running commands. Each takes the directory first.

export const NO_REPOSITORY = 40;

const ENTER = `
cd "$1" || exit 1
until [ -e .git ]; do [ "$PWD" = / ] && exit ${NO_REPOSITORY}; cd ..; done
command -v git >/dev/null || { echo "it has a repository, but no git to read it with" >&2; exit 1; }
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C
git() { command git -c safe.directory="$PWD" -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 "$@"; }
set -e
folder=$(git rev-parse --absolute-git-dir)
`;

const STATUS = "git status --porcelain=v2 -z --branch --no-renames --untracked-files=all";

/** Prints the root, the count of unpushed commits and the git folder's entries, each before a NUL, and then the status. */
export const CHECK = `${ENTER}
unpushed=$(git rev-list --count --branches HEAD --not --remotes -- 2>/dev/null) || unpushed=0
printf '%s\\0' "$PWD" "$unpushed" "$(ls "$folder")"
${STATUS}`;

export const DIFF = `${ENTER}
git diff-index --patch --no-ext-diff --no-textconv HEAD -- | head -c "$2"`;

/** Commits the working tree to the ref `$2`. Prints a shallow clone's cut-off commits, a NUL, and the status. */
export const COMMIT = `${ENTER}
cat "$(git rev-parse --git-path shallow)" 2>/dev/null || :
printf '\\0'
${STATUS}
export GIT_INDEX_FILE="$folder/curfew-index-$$" GIT_AUTHOR_NAME=Curfew GIT_AUTHOR_EMAIL=curfew@localhost
export GIT_COMMITTER_NAME=Curfew GIT_COMMITTER_EMAIL=curfew@localhost
trap 'rm -f "$GIT_INDEX_FILE"' EXIT
head=$(git rev-parse --quiet --verify HEAD) || :
git read-tree "\${head:---empty}"
git add --all >&2
tree=$(git write-tree)
commit=$(git commit-tree --no-gpg-sign "$tree" \${head:+-p "$head"} -m "Curfew rescue snapshot")
git update-ref "$2" "$commit"`;

export const BUNDLE = `${ENTER}
git bundle create - --all`;

export const LIST = 'cd "$1" && ls | head -n 20';

export const READ = '[ -f "$1" ] && head -c "$2" "$1"';
