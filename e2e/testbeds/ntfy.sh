#!/usr/bin/env bash
# A throwaway ntfy server on 127.0.0.1 and a free port. It reads no configuration of the machine's, and has
# no upstream server, Firebase key, mail server or web push, so it contacts no other host.
#
#   eval "$(ntfy.sh up DIR)"     exports NTFY_URL, and NTFY_TOKEN for the topic "private"
#   ntfy.sh down DIR
#
# conda-forge package: ntfy. Debian packages: nodejs (to find the port).

NAME=ntfy
# shellcheck source=common.sh
source "$(dirname "$(realpath "$0")")/common.sh"

up() {
  need ntfy node
  local port token hash
  port=$(free_port)
  token=$(ntfy token generate)
  hash=$(random_hex 16 | xargs -I{} printf '{}\n{}\n' | ntfy user hash 2>/dev/null)
  cat >server.yml <<YAML
listen-http: 127.0.0.1:$port
web-root: disable
auth-file: $STATE/auth.db
auth-default-access: deny-all
auth-users: ['tester:$hash:user']
auth-access: ['*:open-*:rw', 'tester:private:rw']
auth-tokens: ['tester:$token']
visitor-request-limit-exempt-hosts: 127.0.0.1
YAML
  launch ntfy ntfy serve --config "$STATE/server.yml"
  await ntfy node -e "fetch('http://127.0.0.1:$port/v1/health')"

  print_export NTFY_URL "http://127.0.0.1:$port"
  print_export NTFY_TOKEN "$token"
}

stop() {
  end ntfy
}

main "$@"
