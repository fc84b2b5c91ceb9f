#include "telemetry/host_watch.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <numeric>
#include <sstream>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace perflane {
namespace {

constexpr double shortest_run_with_load_s = 0.1;

bool wants_host_load() {
  auto const value = environment("PERFLANE_HOST_LOAD");
  auto const wanted = parse_switch(value);
  if (!wanted && !value.empty()) {
    throw input_error{fmt::format("PERFLANE_HOST_LOAD is \"{}\"; set it to on or off", value)};
  }
  return wanted.value_or(true);
}

}  // namespace

host_watch::host_watch() : reads_load_{wants_host_load()} {}

host_watch::counters host_watch::read() {
  rusage children{};
  rusage own{};
  ::getrusage(RUSAGE_CHILDREN, &children);
  ::getrusage(RUSAGE_SELF, &own);
  counters found{.children_s = cpu_seconds(children),
                 .own_s = cpu_seconds(own),
                 // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): glibc declares it so.
                 .preemptions = static_cast<double>(children.ru_nivcsw)};

  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  auto const tick_s = 1 / static_cast<double>(::sysconf(_SC_CLK_TCK));
  std::ifstream file{"/proc/stat"};
  std::string line;
  std::getline(file, line);  // The sum of all CPUs.
  while (std::getline(file, line) && line.starts_with("cpu")) {
    std::istringstream fields{line.substr(3)};
    std::size_t cpu = 0;
    std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
    fields >> cpu;
    for (auto& count : ticks) {
      fields >> count;
    }
    if (CPU_ISSET(cpu, &allowed)) {
      found.total_s += tick_s * std::accumulate(ticks.begin(), ticks.end(), 0.0);
      // Interrupts are left out, since a storage benchmark causes them itself.
      found.busy_s += tick_s * (ticks[0] + ticks[1] + ticks[2] + ticks[7]);
    }
  }
  return found;
}

host_use host_watch::finish(double timed_s) const {
  auto const end = read();
  host_use used{.cpu_time_s = end.children_s - start_.children_s,
                .preemptions = end.preemptions - start_.preemptions};
  if (reads_load_ && timed_s >= shortest_run_with_load_s && end.total_s > start_.total_s) {
    auto const others_s = end.busy_s - start_.busy_s - used.cpu_time_s - (end.own_s - start_.own_s);
    used.other_load_percent = 100 * std::max(0.0, others_s) / (end.total_s - start_.total_s);
  }
  return used;
}

}  // namespace perflane
