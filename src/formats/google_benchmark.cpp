#include "formats/google_benchmark.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "support/lookup.hpp"
#include "support/statistics.hpp"

namespace perflane {
namespace {

/// One unit for all, as compare.py pairs only rows whose units agree.
constexpr double nanoseconds_per_second = 1e9;

struct gbench_aggregate {
  char const* name;
  double (*of)(std::span<double const>);
  bool is_time = true;  // else a fraction
};

double median_of_span(std::span<double const> values) {
  return median({values.begin(), values.end()});
}

constexpr std::array<gbench_aggregate, 4> gbench_aggregates{{{"mean", mean},
                                                             {"median", median_of_span},
                                                             {"stddev", standard_deviation},
                                                             {"cv", deviation, false}}};

/// The rows of one record.
class gbench_family {
 public:
  gbench_family(record const& run, std::size_t index)
      : run_{&run}, index_{index}, times_s_{time_samples(run)} {
    for (auto const& [name, value] : run.values) {
      // A metric of the whole run, such as its energy, is repeated in every row.
      if (auto samples = samples_of(run, name); name != "time_s") {
        counters_[name] = samples.size() == times_s_.size() ? std::move(samples)
                                                            : std::vector(times_s_.size(), value);
      }
    }
  }

  void add_to(json& rows) const {
    for (std::size_t i = 0; i < times_s_.size(); ++i) {
      rows.push_back(row({{"run_type", "iteration"}, {"repetition_index", i}, {"iterations", 1}},
                         nanoseconds_per_second, [i](auto const& all) { return all[i]; }));
    }
    for (auto const& kind : std::span{gbench_aggregates}.first(times_s_.size() > 1 ? 4 : 0)) {
      rows.push_back(row({{"name", fmt::format("{}_{}", run_->benchmark_id, kind.name)},
                          {"run_type", "aggregate"},
                          {"aggregate_name", kind.name},
                          {"aggregate_unit", kind.is_time ? "time" : "percentage"},
                          {"iterations", times_s_.size()}},
                         kind.is_time ? nanoseconds_per_second : 1.0, kind.of));
    }
  }

 private:
  template <typename Pick>
  [[nodiscard]] json row(json const& kind, double time_scale, Pick pick) const {
    json made{{"name", run_->benchmark_id},     {"family_index", index_},
              {"per_family_instance_index", 0}, {"run_name", run_->benchmark_id},
              {"repetitions", times_s_.size()}, {"threads", 1}};
    made.update(kind);
    double const time = time_scale * pick(times_s_);
    made.update({{"real_time", time}, {"cpu_time", time}, {"time_unit", "ns"}, {"label", label()}});
    for (auto const& [name, samples] : counters_) {
      made[made.contains(name) ? "metric_" + name : name] = pick(samples);
    }
    return made;
  }

  [[nodiscard]] std::string label() const {
    auto const own = text_at(*run_->document, {"notes", "label"});
    return own.empty() ? engine_and_weights(*run_) : own;
  }

  record const* run_;
  std::size_t index_;
  std::vector<double> times_s_;
  std::map<std::string, std::vector<double>> counters_;
};

json gbench_context(std::span<record const> runs) {
  auto const& newest = *std::ranges::max_element(runs, {}, &record::time);
  json context{{"executable", "perflane"}};
  if (newest.time != instant::min()) {
    context["date"] = format_timestamp(std::chrono::floor<std::chrono::seconds>(newest.time));
  }
  auto const copy = [&](char const* key, key_path path) {
    if (auto const& value = value_at(*newest.document, path); !value.is_null()) {
      context[key] = value;
    }
  };
  copy("host_name", {"environment_metadata", "host_name"});
  copy("num_cpus", {"hardware_profile", "cpu", "cpus"});
  // With these, a case that came from Google Benchmark goes back into its own cohort.
  copy("num_cpus", {"hardware_profile", "num_cpus"});
  copy("caches", {"hardware_profile", "caches"});
  copy("library_version", {"software_profile", "library_version"});

  for (auto const& run : runs) {
    if (auto const gpu = gpu_name_of(run); !gpu.empty()) {
      context["gpu_name"] = gpu;
    }
  }
  context["cpu_time"] = "not measured: it repeats real_time, since compare.py needs both";
  return context;
}

}  // namespace

std::string google_benchmark_json(std::span<record const> records, omission_sink const& tell) {
  auto const runs = timed_records(results_of_one_machine(records, tell), tell);
  auto rows = json::array();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    gbench_family{runs[i], i}.add_to(rows);
  }
  return to_text({{"context", gbench_context(runs)}, {"benchmarks", rows}});
}

}  // namespace perflane
