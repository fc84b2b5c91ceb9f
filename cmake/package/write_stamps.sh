#!/bin/sh
# write_stamps.sh SOURCE PROGRAM...: writes .NAME.commit beside each program, for
# src/runner/measured_code.cpp. Its lines are SOURCE's commit, `clean` or `dirty`, and SOURCE.
source=$1
shift
commit=$(git -C "$source" rev-parse --verify --quiet HEAD 2>/dev/null)
state=clean
if [ -n "$(git -C "$source" --no-optional-locks status --porcelain --untracked-files=no 2>/dev/null)" ]; then
  state=dirty
fi
for program; do
  stamp=${program%/*}/.${program##*/}.commit
  rm -f "$stamp"
  if [ -n "$commit" ]; then
    printf '%s\n' "$commit" "$state" "$source" >"$stamp"
  fi
done
