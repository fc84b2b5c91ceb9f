# shellcheck shell=bash
# Gets what the model workloads need beside the toolkit. Nothing here fails, since the other
# workloads are worth having without them. Needs messages.sh and apt.sh.

# install_cudnn BUILD PACKAGE: as for the toolkit, it reads apt's lists as they are.
install_cudnn() {
  local build=$1 package=$2 driver
  say "This machine has a GPU and the CUDA Toolkit but no cuDNN 9."
  if have apt-cache && [[ $'\n'$(apt-cache pkgnames "$package")$'\n' == *$'\n'$package$'\n'* ]] &&
    driver=$(driver_packages_touched_by "$package" 2>/dev/null) && [[ -z $driver ]]; then
    say "$package is hundreds of megabytes; PERFLANE_CUDNN=OFF ./run does without it."
    try_to_install "$build" "$package" && return
  fi
  say "The GPU's model workloads will skip. For them, install $package" \
    "from https://developer.nvidia.com/cudnn-downloads, then run this again."
}

# install_pip BUILD
install_pip() {
  say "The headers of cudnn-frontend are missing, and so is pip, which downloads them."
  try_to_install "$1" python3-pip ||
    say "The GPU's model workloads will skip. For them, install python3-pip, or name" \
      "cudnn-frontend's folder in CUDNN_FRONTEND_PATH, then run this again."
}
