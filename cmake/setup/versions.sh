# shellcheck shell=bash

# version_at_least VERSION OLDEST
version_at_least() { printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }
