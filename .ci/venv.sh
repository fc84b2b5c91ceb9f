# shellcheck shell=bash
# Needs messages.sh, apt.sh and cache.sh.

# ensure_venv LINK REQUIREMENTS: points LINK at a virtual environment that holds just these. All
# checkouts share it.
ensure_venv() {
  local link=$1 requirements=$2 venv
  venv=${shared_cache:?}/venv-$(sha256sum <"$requirements" | cut -c 1-16)
  mkdir -p "$shared_cache" "$(dirname "$link")"
  (
    flock 9
    [[ -f $venv/requirements.txt && -x $venv/bin/python ]] || make_venv "$venv" "$requirements"
  ) 9>"$venv.lock" || return
  [[ $link -ef $venv ]] || { rm -rf "$link" && ln -s "$venv" "$link"; }
}

make_venv() {
  local venv=$1 requirements=$2
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv ca-certificates
  say "Installing with pip into $venv: $(xargs <"$requirements")"
  python3 -m venv --clear "$venv" &&
    "$venv/bin/python" -m pip install --quiet --requirement "$requirements" &&
    cp "$requirements" "$venv/requirements.txt"
}
