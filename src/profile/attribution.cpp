#include "profile/attribution.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "support/statistics.hpp"

namespace perflane {
namespace {

constexpr std::size_t most_stored_entries = 100;

/// The sums of a run, over all its devices.
struct run_sums {
  std::vector<profile_entry> entries;  ///< By name's index, each with one time.
  std::vector<double> waits_s;         ///< By activity: how long its device was idle before it.
  double devices = 0.0;
};

run_sums sums_of(trace const& run) {
  run_sums sums;
  for (auto const& name : run.names) {
    sums.entries.push_back({.name = name, .seconds = {0.0}});
  }
  std::map<std::int64_t, std::int64_t> busy_until_ns;  // By device.
  for (auto const& one : run.activities) {
    auto& cursor = busy_until_ns.try_emplace(one.device, one.start_ns).first->second;
    auto const from_ns = std::max(cursor, one.start_ns);
    sums.waits_s.push_back(1e-9 * static_cast<double>(from_ns - cursor));
    cursor = std::max(cursor, one.end_ns);

    auto& entry = sums.entries[one.name];
    entry.kind = one.kind;
    entry.seconds.front() += 1e-9 * static_cast<double>(cursor - from_ns);
    entry.launches += one.kind == activity_kind::function ? 0 : 1;
    entry.registers = std::max(entry.registers, one.registers);
    if (one.kind == activity_kind::copy) {
      entry.bytes += static_cast<double>(one.bytes);
    } else {
      entry.local_bytes = std::max(entry.local_bytes, static_cast<int>(one.bytes));
    }
  }
  sums.devices = static_cast<double>(busy_until_ns.size());
  return sums;
}

/// The idle time of a program that marks nothing, without that of its set-up: the waits from the
/// second launch of its heaviest kernel to the last, but for those before any first launch.
double steady_waits_s(trace const& run, run_sums const& sums) {
  auto const weight = [](profile_entry const& entry) {
    return entry.kind == activity_kind::kernel ? entry.seconds.front() : 0.0;
  };
  auto const heaviest = static_cast<std::size_t>(
      std::ranges::max_element(sums.entries, {}, weight) - sums.entries.begin());
  std::set<std::size_t> seen;
  std::size_t launches = 0;
  double so_far_s = 0.0;
  double until_last_s = 0.0;
  for (std::size_t i = 0; i < run.activities.size(); ++i) {
    auto const name = run.activities[i].name;
    so_far_s += !seen.insert(name).second && launches >= 2 ? sums.waits_s[i] : 0.0;
    if (name == heaviest) {
      ++launches;
      until_last_s = so_far_s;
    }
  }
  return until_last_s;
}

/// Takes a run's figures for one entry into a profile that has `earlier_runs` already.
void merge(profile& made, profile_entry const& entry, double scale, std::size_t earlier_runs) {
  auto own = std::ranges::find(made.entries, entry.name, &profile_entry::name);
  if (own == made.entries.end()) {
    own = made.entries.insert(own, {entry.kind, entry.name, std::vector(earlier_runs + 1, 0.0)});
  }
  auto const runs = static_cast<double>(earlier_runs + 1);
  own->seconds.back() += scale * entry.seconds.front();
  own->launches += scale * entry.launches / runs;
  own->bytes += scale * entry.bytes / runs;
  own->registers = entry.registers;
  own->local_bytes = entry.local_bytes;
}

}  // namespace

void add_run(profile& made, trace const& run, std::optional<double> sample_s) {
  auto sums = sums_of(run);
  auto const busy_s =
      std::accumulate(sums.entries.begin(), sums.entries.end(), 0.0,
                      [](double sum, auto const& entry) { return sum + entry.seconds.front(); });
  auto const timed_s =
      std::accumulate(run.timed.begin(), run.timed.end(), 0.0, [](double sum, auto const& one) {
        return sum + 1e-9 * static_cast<double>(one.duration_ns);
      });
  auto const idle_s = run.timed.empty() ? steady_waits_s(run, sums)
                                        : std::max(0.0, sums.devices * timed_s - busy_s);
  sums.entries.push_back({activity_kind::idle, "idle", {idle_s}});

  auto const earlier_runs = made.total_s.size();
  made.total_s.push_back(sample_s.value_or((busy_s + idle_s) / sums.devices));
  // Launches and bytes are means over the runs, in which an absent entry counts as 0.
  auto const weight = static_cast<double>(earlier_runs) / static_cast<double>(earlier_runs + 1);
  for (auto& entry : made.entries) {
    entry.seconds.push_back(0.0);
    entry.launches *= weight;
    entry.bytes *= weight;
  }
  for (auto const& entry : sums.entries) {
    if (entry.seconds.front() > 0 || entry.launches > 0) {
      merge(made, entry, made.total_s.back() / (busy_s + idle_s), earlier_runs);
    }
  }
}

double last_idle_share(profile const& made) {
  auto const idle = std::ranges::find(made.entries, activity_kind::idle, &profile_entry::kind);
  return idle == made.entries.end() ? 0.0 : idle->seconds.back() / made.total_s.back();
}

void discount_overhead(profile& made, double overhead_s) {
  for (auto& entry : made.entries) {
    if (entry.kind == activity_kind::idle) {
      auto const taken_s = std::min(overhead_s, entry.seconds.back());
      entry.seconds.back() -= taken_s;
      made.total_s.back() -= taken_s;
    }
  }
}

profile compacted(profile whole) {
  std::ranges::sort(whole.entries, std::greater{},
                    [](profile_entry const& entry) { return mean(entry.seconds); });
  whole.entries.resize(std::min(whole.entries.size(), most_stored_entries));
  return whole;
}

}  // namespace perflane
