# shellcheck shell=bash
# Configures and builds, whoever configured the folder before. Needs messages.sh and jobs.sh.

preferred_generator() {
  if have ninja; then echo Ninja; else echo "Unix Makefiles"; fi
}

# cached_value BUILD NAME
cached_value() {
  [[ ! -f $1/CMakeCache.txt ]] || sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"
}

# stale_cache_reason ROOT BUILD: prints why CMake would refuse the folder's cache, if it would.
stale_cache_reason() {
  local root=$1 build=$2 name value
  [[ -f $build/CMakeCache.txt ]] || return 0
  value=$(cached_value "$build" CMAKE_HOME_DIRECTORY)
  if [[ ! $value -ef $root ]]; then
    echo "it was made for a checkout in $value"
    return
  fi
  for name in CMAKE_MAKE_PROGRAM CMAKE_CXX_COMPILER CMAKE_CUDA_COMPILER; do
    value=$(cached_value "$build" "$name")
    if [[ $value == /* && ! -x $value || $value == CMAKE_MAKE_PROGRAM-NOTFOUND ]]; then
      echo "its $name, $value, is gone"
      return
    fi
  done
}

# prepare_build_folder ROOT BUILD
prepare_build_folder() {
  local root=$1 build=$2 reason
  [[ -d $build ]] || mkdir "$build" || fail "cannot create $build"
  [[ -w $build ]] || fail "cannot write to $build; if sudo made it, remove it and run this again"
  reason=$(stale_cache_reason "$root" "$build")
  if [[ -n $reason ]]; then
    say "Configuring $build afresh: $reason."
    rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles" "$build"/_deps/*-subbuild
  fi
}

# configure_build_folder ROOT BUILD WITH_TESTS
configure_build_folder() {
  local root=$1 build=$2 name
  local arguments=(-S "$root" -B "$build" "-DPERFLANE_BUILD_TESTS=$3")
  # CMake refuses to change a folder's generator.
  [[ -f $build/CMakeCache.txt ]] || arguments+=(-G "$(preferred_generator)")
  for name in PERFLANE_CUDA PERFLANE_CUDNN PERFLANE_EXTRA_CUDAARCHS PERFLANE_WERROR; do
    [[ ! -v $name ]] || arguments+=("-D$name=${!name}")
  done
  [[ ! -v CUDAARCHS ]] || arguments+=("-DCMAKE_CUDA_ARCHITECTURES=$CUDAARCHS")

  say "Configuring $build"
  cmake "${arguments[@]}" >&2 || fail "CMake could not configure the build; see above"
}

# build_all BUILD
build_all() {
  local build=$1 jobs
  jobs=$(parallel_jobs)
  say "Building, $jobs at a time"
  cmake --build "$build" --parallel "$jobs" >&2 || fail "the build failed; see above"
}
