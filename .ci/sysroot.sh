# shellcheck shell=bash
# The files of an ARM64 machine with CUDA, kept in the build cache, and a way to run its programs on
# x86-64 Debian. Needs messages.sh and cache.sh.

readonly sysroot=${shared_cache:?}/arm64-sysroot
readonly toolkit=$sysroot/usr/local/cuda
# What the build links, and zlib, which cuDNN loads.
readonly arm64_packages=(libbenchmark-dev libboost-dev libc6-dev libcli11-dev libfmt-dev
  libgmock-dev libgtest-dev libicu-dev libjs-chart.js libsentencepiece-dev libsqlitecpp-dev
  libssl-dev libstb-dev liburing-dev nlohmann-json3-dev zlib1g)

# unpack_arm64_package FILE: also enters it in the sysroot's dpkg database, from which
# dpkg-shlibdeps learns what a package of ours depends on.
unpack_arm64_package() {
  local package=$1 database=$sysroot/var/lib/dpkg name file
  name=$(dpkg-deb --field "$package" Package)
  # dpkg names the architecture only for a package that may be installed for several.
  [[ $(dpkg-deb --field "$package" Multi-Arch) != same ]] || name+=:arm64
  dpkg-deb --vextract "$package" "$sysroot" |
    sed -e 's|^\./$|/.|' -e 's|^\.||' -e 's|/$||' >"$database/info/$name.list"
  dpkg-deb --control "$package" "$package.control"
  for file in "$package.control"/*; do
    mv "$file" "$database/info/$name.${file##*/}"
  done
  printf 'Status: install ok installed\n%s\n\n' "$(dpkg-deb --field "$package")" >>"$database/status"
}

# With package lists of its own, so that the system gains no foreign architecture. The versions are
# those of the host's release, as the cross compiler's are, and apt checks their signed hashes.
unpack_arm64_packages() {
  local state=$sysroot/apt package link
  local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
    -o APT::Sandbox::User="$(id -un)" -o Dir::State="$state" -o Dir::Cache="$state"
    -o Dir::State::status="$state/status")
  mkdir -p "$state"/{lists,archives}/partial "$sysroot/var/lib/dpkg/info"
  : >"$state/status"
  apt-get "${options[@]}" update || say "apt-get update failed; going on with the lists at hand"
  apt-get "${options[@]}" install --download-only --yes --no-install-recommends \
    "${arm64_packages[@]}" ||
    fail "apt's sources do not offer these for arm64, as Debian's do: ${arm64_packages[*]}"
  echo 1 >"$sysroot/var/lib/dpkg/info/format"
  for package in "$state"/archives/*.deb; do
    unpack_arm64_package "$package"
  done
  rm -r "$state"
  # Absolute links would lead out of the sysroot.
  find "$sysroot" -lname '/*' | while read -r link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
  done
}

# unpack_wheels ARCHITECTURE FOLDER: those that .ci/cuda-ARCHITECTURE.txt pins.
unpack_wheels() {
  python3 -m pip install --quiet --disable-pip-version-check --no-cache-dir --no-compile --no-deps \
    --only-binary=:all: --platform=manylinux{2014,_2_18,_2_25,_2_27}_"$1" --target "$2" \
    --require-hashes --requirement ".ci/cuda-$1.txt" ||
    fail "pip could not get the wheels of .ci/cuda-$1.txt; see above"
}

# Lays NVIDIA's wheels out as its packages do on a Spark, but with a compiler for x86-64.
unpack_toolkit() {
  local wheels=$sysroot/wheels target=$toolkit/targets/sbsa-linux library name
  unpack_wheels x86_64 "$wheels/host"
  unpack_wheels aarch64 "$wheels/target"
  mkdir -p "$target"
  cp -rl "$wheels"/host/nvidia/cu13/{bin,nvvm} "$toolkit"
  cp -rl "$wheels"/host/nvidia/cu13/include "$wheels"/target/nvidia/*/{include,lib} "$target"
  rm -r "$wheels"
  ln -sr "$target/include" "$toolkit/include"
  ln -sr "$target/lib" "$toolkit/lib64"
  for library in "$target"/lib/*.so.*; do
    name=${library##*/}
    ln -s "$name" "$target/lib/${name%.so.*}.so"
    # In place of the entry in ld.so.conf.
    ln -s "$library" "$sysroot/usr/lib/aarch64-linux-gnu"
  done
}

# Makes the sysroot, unless it already holds what the lists name.
ensure_sysroot() {
  local contents
  contents=$(echo "${arm64_packages[*]}" && cat .ci/cuda-*.txt)
  [[ $(cat "$sysroot/.contents" 2>/dev/null) != "$contents" ]] || return 0
  say "Downloading Debian's and NVIDIA's ARM64 libraries, 1.8 GB, into $sysroot"
  rm -rf "$sysroot"
  unpack_arm64_packages
  unpack_toolkit
  echo "$contents" >"$sysroot/.contents"
}

# emulated COMMAND...: runs it in a user namespace where ARM64 programs start as they are, since
# /usr/lib also shows the sysroot's libraries and the kernel hands such programs to qemu. The command
# runs as an ordinary user, since a root with no other users cannot drop its rights as tests do.
emulated() {
  # shellcheck disable=SC2016 # For the inner shell.
  unshare --map-root-user --mount sh -ec '
    mount -t overlay overlay -o "lowerdir=/usr/lib:$0/usr/lib:$0/lib" /usr/lib
    if ! /lib/ld-linux-aarch64.so.1 --version >/dev/null 2>&1; then
      mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
      grep "^:" /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    fi
    exec unshare --map-user=1000 --map-group=1000 "$@"' "$sysroot" "$@"
}
