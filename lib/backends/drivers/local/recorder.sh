#!/bin/sh
# Copies its input to FILE and keeps the newest 4 to 12 MB, in FILE and FILE.old. Usage: recorder.sh FILE
# It works whether or not Curfew is running, and ends when the last writer does.
file=$1
trap '' HUP INT TERM
exec 2>/dev/null

while :; do
  # With bs set, dd writes each read at once. If the disk is full the output is dropped, not the agent.
  report=$(exec dd bs=8192 count=256 2>&1 >>"$file") || report=$(exec dd bs=8192 count=256 2>&1 >/dev/null) || exit 1
  case $report in "0+0 "*) exit 0 ;; esac
  [ "$(exec wc -c <"$file")" -lt 4194304 ] || mv -f "$file" "$file.old"
done
