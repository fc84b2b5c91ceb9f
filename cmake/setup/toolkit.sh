# shellcheck shell=bash
# Gets a CUDA Toolkit for a GPU that has none. Needs messages.sh, apt.sh and versions.sh.
#
# Only NVIDIA's cuda-toolkit-X-Y packages will do. Its `cuda` package brings a driver; so does the
# distributions' nvidia-cuda-toolkit, which on Debian 12 is also too old for C++20.

# Prints the newest CUDA release that the installed driver runs.
driver_cuda_release() {
  nvidia-smi | sed -n 's/.*CUDA[A-Z ]* Version *: *\([0-9]*\.[0-9]*\).*/\1/p'
}

# Prints the newest toolkit package between two releases that leaves the driver alone. It reads
# apt's lists as they are, so a machine without such a package needs neither root nor a network.
toolkit_package_between() {
  local oldest=$1 newest=$2 release package driver
  have apt-cache || return 0
  for release in $(apt-cache pkgnames cuda-toolkit- |
    sed -n 's/^cuda-toolkit-\([0-9]*\)-\([0-9]*\)$/\1.\2/p' | sort -rV); do
    package=cuda-toolkit-${release/./-}
    if version_at_least "$release" "$oldest" && version_at_least "$newest" "$release" &&
      driver=$(driver_packages_touched_by "$package" 2>/dev/null) && [[ -z $driver ]]; then
      echo "$package"
      return
    fi
  done
}

# install_toolkit OLDEST: never fails, since the host part is worth having without it.
install_toolkit() {
  local oldest=$1 newest package
  say "This machine has a GPU but no CUDA Toolkit $oldest or newer."
  newest=$(driver_cuda_release) || true
  newest=${newest:-$oldest}
  if ! version_at_least "$newest" "$oldest"; then
    say "Building the host part only. The driver runs CUDA $newest at most; update it first."
    return
  fi
  package=$(toolkit_package_between "$oldest" "$newest")
  if [[ -n $package ]]; then
    say "$package is several gigabytes; PERFLANE_CUDA=OFF ./run does without it."
    (install_packages "$package") && return
  fi
  say "Building the host part only. For the GPU workloads, install cuda-toolkit-${newest/./-}" \
    "from https://developer.nvidia.com/cuda-downloads, then run this again."
}
