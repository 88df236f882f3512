# shellcheck shell=bash
# Shared by docker.sh, kubernetes.sh, ntfy.sh, postgres.sh and sshd.sh. Each of them sets NAME, defines
# `up` and `stop`, and ends with `main "$@"`. Its state lives in STATE, which is DIR/NAME.
# Packages: bash, coreutils, util-linux.

set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
IMAGE=testbed.invalid/busybox:1

die() {
  echo "$NAME.sh: $*" >&2
  exit 1
}

need() {
  local program
  for program in "$@"; do
    command -v "$program" >/dev/null || die "$program is not on PATH; the script's header names the packages"
  done
}

need_root() {
  ((EUID == 0)) || die "needs root"
}

print_export() {
  printf "export %s='%s'\n" "$1" "$2"
}

random_hex() {
  od -An -N"$1" -tx1 /dev/urandom | tr -d ' \n'
}

free_port() {
  node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => {
    console.log(String(server.address().port));
    server.close();
  })'
}

# Prints when a live process started. With the pid, this tells it from a later holder of that pid.
start_time() {
  local stat fields
  { stat=$(<"/proc/$1/stat"); } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$(</proc/sys/kernel/random/boot_id)/${fields[19]}"
}

# launch LABEL COMMAND...: starts a detached process with a clean environment and records its pid.
# A wrapper in COMMAND has to exec, not fork, so that the recorded pid is the daemon's.
launch() {
  local label=$1
  shift
  env -i PATH="$PATH" HOME="$STATE" setsid "$@" >"$STATE/$label.log" 2>&1 </dev/null &
  echo "$! $(start_time $!)" >"$STATE/$label.pid"
}

# Prints the pid recorded under LABEL, and fails unless that same process still runs.
pid_of() {
  local pid started
  [[ -f $STATE/$1.pid ]] || return 1
  read -r pid started <"$STATE/$1.pid"
  [[ -n $started && $(start_time "$pid") == "$started" ]] && echo "$pid"
}

is_running() { pid_of "$1" >/dev/null; }
has_ended() { ! is_running "$1"; }

# retry SECONDS COMMAND...: repeats COMMAND quietly until it succeeds or the time is up.
retry() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

# await LABEL COMMAND...: waits until COMMAND succeeds, or fails with the end of LABEL's log.
await() {
  local label=$1 deadline=$((SECONDS + 90))
  shift
  until "$@" >/dev/null 2>&1; do
    if has_ended "$label" || ((SECONDS >= deadline)); then
      tail -n 20 "$STATE/$label.log" >&2
      die "$label does not come up"
    fi
    sleep 0.2
  done
}

# end LABEL [SIGNAL] [SECONDS]: signals a recorded process, and kills it if it outlasts the wait.
end() {
  local pid
  pid=$(pid_of "$1") || return 0
  kill -s "${2:-TERM}" "$pid" || true
  retry "${3:-10}" has_ended "$1" && return 0
  kill -s KILL "$pid" || true
  retry 5 has_ended "$1" || die "$1 (pid $pid) does not end"
}

# Starts the process whose private mount namespace the daemons share. Fresh /run, /var/lib and
# /var/log there catch whatever the daemons write outside STATE. The network namespace is the
# caller's, so that tests can reach the daemons, and it must be a private one.
make_namespaces() {
  [[ $(readlink /proc/self/ns/net) != "$(readlink /proc/1/ns/net)" && -z $(ip route show default) ]] ||
    die "needs a network namespace of its own; run it through 'npm run test:backends'"
  # shellcheck disable=SC2016
  launch namespaces unshare --mount --propagation private sh -ec '
    for dir in /run /var/lib /var/log; do mount -n -t tmpfs -o mode=755 tmpfs "$dir"; done
    touch "$HOME/namespaces.ready"
    exec sleep infinity'
  await namespaces test -e "$STATE/namespaces.ready"
  INSIDE=(nsenter --target "$(pid_of namespaces)" --net --mount)
}

# launch_runtime LABEL COMMAND...: launches a container runtime inside the namespaces, with the
# cgroup v1 memory controller hidden. Containers thus stay under the caller's memory limit.
launch_runtime() {
  local label=$1
  shift
  # shellcheck disable=SC2016
  launch "$label" "${INSIDE[@]}" unshare --mount --propagation slave sh -ec '
    if mountpoint -q /sys/fs/cgroup/memory; then umount -n /sys/fs/cgroup/memory; fi
    exec "$@"' sh "$@"
}

# Writes STATE/image.tar: IMAGE, holding busybox and git, in a form both Docker and containerd load.
make_image() {
  local build=$STATE/image applet library digest architecture
  if ldd "$(command -v busybox)" >/dev/null 2>&1; then die "busybox is not static; install busybox-static"; fi
  mkdir -p "$build"/files/{bin,tmp}
  (cd "$build/files" && chmod 1777 tmp)
  cp "$(command -v busybox)" "$build/files/bin/busybox"
  for applet in $(busybox --list); do
    [[ $applet == busybox ]] || ln -sf busybox "$build/files/bin/$applet"
  done
  # The work check and the rescue snapshot run git inside the container.
  install -D "$(command -v git)" "$build/files/bin/git"
  for library in $(ldd "$(command -v git)" | grep -o '/[^ ]*'); do install -D "$library" "$build/files$library"; done
  tar -C "$build/files" -cf "$build/layer.tar" .
  read -r digest _ < <(sha256sum "$build/layer.tar")
  architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  cat >"$build/config.json" <<JSON
{
  "os": "linux",
  "architecture": "$architecture",
  "config": { "Env": ["PATH=/bin"], "Cmd": ["sleep", "2147483647"] },
  "rootfs": { "type": "layers", "diff_ids": ["sha256:$digest"] }
}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$IMAGE\"], \"Layers\": [\"layer.tar\"]}]" >"$build/manifest.json"
  tar -C "$build" -cf "$STATE/image.tar" manifest.json config.json layer.tar
  rm -r "$build"
}

down() {
  local remove_dir=false
  [[ -e $STATE ]] || return 0
  [[ -f $STATE/made-by-up ]] || die "$STATE does not come from '$NAME.sh up'; leaving it alone"
  stop
  [[ ! -e $STATE/made-dir ]] || remove_dir=true
  cd /
  rm -rf --one-file-system "$STATE"
  if $remove_dir; then rmdir --ignore-fail-on-non-empty "$DIR"; fi
}

main() {
  [[ $# == 2 && -n $2 && $1 =~ ^(up|down|crash|resume)$ ]] || die "usage: $NAME.sh up|down DIR"
  DIR=$(realpath -m -- "$2")
  STATE=$DIR/$NAME
  if [[ $1 != up ]]; then
    [[ $1 == down ]] || cd "$STATE"
    "$1"
    return
  fi

  # STATE appears unquoted in configuration files, and a Unix socket path holds 107 bytes.
  [[ $DIR =~ ^[A-Za-z0-9/._-]{1,60}$ ]] || die "DIR's full path takes at most 60 letters, digits and /._-"
  case $STATE in
    /run/* | /var/lib/* | /var/log/*) die "the private mounts hide $DIR; choose another DIR" ;;
  esac
  [[ ! -e $STATE ]] || die "$STATE exists; run '$NAME.sh down' first"

  local made_dir=false
  if [[ ! -d $DIR ]]; then
    mkdir -m 755 "$DIR"
    made_dir=true
  fi
  mkdir -m 700 "$STATE"
  touch "$STATE/made-by-up"
  if $made_dir; then touch "$STATE/made-dir"; fi
  cd "$STATE"

  trap down EXIT # a failed `up` undoes itself
  up
  trap - EXIT
}
