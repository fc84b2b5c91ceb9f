#!/usr/bin/env bash
# in_browser.sh BUILD ARGUMENT...: pytest, on that build's command and this machine's Chromium.
set -euo pipefail

build=$(readlink -f "$1")
python=$build/browser-venv/bin/python
# The shell, which draws no window around a page, takes half the time.
for browser in chromium-headless-shell chromium google-chrome; do
  PERFLANE_CHROMIUM=${PERFLANE_CHROMIUM:-$(command -v "$browser" || true)}
done
if [[ -z $PERFLANE_CHROMIUM ]]; then
  echo "SKIPPED: there is no Chromium; run .ci/browser, or name one in PERFLANE_CHROMIUM"
  exit 77
elif [[ ! -f $build/browser-venv/requirements.txt ]]; then
  echo "SKIPPED: Playwright is not installed; run .ci/browser $build"
  exit 77
fi

export PERFLANE_CHROMIUM PERFLANE_COMMAND=$build/bin/perflane
exec "$python" -B -m pytest -q -p no:cacheprovider "${@:2}"
