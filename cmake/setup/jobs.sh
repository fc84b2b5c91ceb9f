# shellcheck shell=bash
# How many compilers may run at once. A DGX Spark that runs out of memory hangs instead of ending
# a process, so memory bounds this as well as cores.

# A unity batch under g++ or clang-tidy, or a CUB kernel under nvcc, stays below this.
readonly kib_per_job=$((2 * 1024 * 1024))

# available_kib MEMINFO CGROUP_LIMIT: a container's limit does not show in /proc/meminfo.
available_kib() {
  local meminfo=$1 limit_file=$2
  local kib=0 limit=max
  [[ -r $meminfo ]] && kib=$(sed -n 's/^MemAvailable: *\([0-9]*\) kB$/\1/p' "$meminfo")
  [[ -r $limit_file ]] && limit=$(<"$limit_file")
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then
    kib=$((limit / 1024))
  fi
  echo "${kib:-0}"
}

# jobs_for CORES AVAILABLE_KIB
jobs_for() {
  local jobs=$(($2 / kib_per_job))
  ((jobs <= $1)) || jobs=$1
  echo $((jobs > 0 ? jobs : 1))
}

parallel_jobs() {
  # nproc would obey OpenMP's variables, which GPU machines often set to 1.
  local cores kib
  cores=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  kib=$(available_kib /proc/meminfo /sys/fs/cgroup/memory.max)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(jobs_for "$cores" "$kib")}"
}
