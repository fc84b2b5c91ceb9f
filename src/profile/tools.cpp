#include "profile/tools.hpp"

#include <dlfcn.h>

#include <sstream>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* folder_variable = "PERFLANE_TRACE_FOLDER";

fs::path cupti_library() {
  auto library = install_root() / "lib/perflane/libperflane_trace.so";
  if (!fs::exists(library)) {
    throw profiling_error{
        "perflane was built without CUPTI; install the CUDA Toolkit's package cuda-cupti-dev, and "
        "build again"};
  }
  return library;
}

/// The words of perf that start a program and sample it into `file`.
std::vector<std::string> perf_record(fs::path const& file) {
  // A software clock, since virtual machines often have no hardware counters.
  return {"perf",
          "record",
          "--quiet",
          "--no-buildid",
          "--no-buildid-cache",
          "--no-bpf-event",
          "--event=task-clock",
          "--count=250000",
          "--clockid=CLOCK_MONOTONIC",
          "--output=" + file.string(),
          "--"};
}

}  // namespace

void require_cupti() {
  auto* const loaded = ::dlopen(cupti_library().c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (loaded == nullptr) {
    throw profiling_error{fmt::format("{}; install the CUDA Toolkit's package cuda-cupti",
                                      ::dlerror())};  // NOLINT(concurrency-mt-unsafe): one thread.
  }
  ::dlclose(loaded);
}

void require_perf() {
  temporary_folder const scratch;
  auto const tried =
      launcher{perf_record(scratch.path() / "perf.data")}.run({"true"}, std::chrono::minutes{1});
  if (!tried.failure.empty()) {
    throw profiling_error{fmt::format(
        "perf {}; install it (Debian's linux-perf, Ubuntu's linux-tools-generic), and set "
        "kernel.perf_event_paranoid to 2 or less",
        tried.failure)};
  }
}

trace trace_with_cupti(launch_once const& launch) {
  temporary_folder const scratch;
  launch({.variables = {{"CUDA_INJECTION64_PATH", cupti_library()},
                        {folder_variable, scratch.path()}}});
  trace made;
  made.read_folder(scratch.path());
  // The driver ignores a library that does not load. PyTorch may bring the CUPTI that it needs.
  if (made.activities.empty()) {
    require_cupti();
  }
  return made;
}

trace trace_with_perf(launch_once const& launch) {
  require_perf();
  temporary_folder const scratch;
  auto const samples = scratch.path() / "perf.data";
  launch({perf_record(samples), {{folder_variable, scratch.path()}}});
  // An empty DEBUGINFOD_URLS keeps perf off the network.
  auto const printed =
      run_process({"perf", "script", "--input=" + samples.string(), "--ns", "--show-task-events",
                   "--fields=tid,time,period,ip,sym,dso"},
                  std::chrono::minutes{10},
                  {.variables = {{"DEBUGINFOD_URLS", ""}}, .max_output_bytes = 1U << 30U});
  if (!printed.failure.empty()) {
    throw profiling_error{
        fmt::format("perf script {}: {}", printed.failure, one_line(tail(printed.errors, 200)))};
  }
  trace made;
  made.read_folder(scratch.path());
  std::istringstream lines{printed.output};
  made.read_perf_script(lines);
  return made;
}

}  // namespace perflane
