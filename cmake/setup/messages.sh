# shellcheck shell=bash
# The set-up talks on standard error, which leaves standard output to `./run --json`.

say() { printf '==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

fail_usage() {
  printf 'error: %s\n' "$*" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }
