#!/bin/sh
# Runs one agent and records how it ended. Usage: wrapper.sh RUN_FOLDER terminal|file
# It is a shell script because there is one per agent, and a Node process would cost 40 MB each.
run=$1

# A launch is retried after a crash, so only the first wrapper of a run may go on.
(set -C && echo $$ >"$run/wrapper.pid") 2>/dev/null || exit 0

if [ "$2" = file ]; then
  mkfifo "$run/pipe" || exit 1
  env -i PATH="$PATH" /bin/sh "${0%/*}/recorder.sh" "$run/output" <"$run/pipe" &
  echo $! >"$run/recorder.pid"
  exec >"$run/pipe" 2>&1
fi

# Ctrl-C reaches the whole foreground group, and it is meant for the agent.
trap : INT QUIT TERM

# A shell gives 137 both for SIGKILL and for `exit 137`, but prints a notice only for the signal.
exec 3>&2 2>"$run/notice"
(exec /bin/sh "$run/launch.sh" 2>&3 3>&-)
status=$?
if [ -s "$run/notice" ]; then how=signal; else how=exit; fi
echo "$how $status" >"$run.exit"
exit "$status"
