#pragma once

// The interface of whatever does a benchmark's work in a fresh process: a worker, a Google
// Benchmark program or a command. programs/ has the three implementations.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "gate/sampling.hpp"
#include "machine/machine.hpp"
#include "profile/launcher.hpp"
#include "record/record.hpp"
#include "support/process.hpp"
#include "support/secrets.hpp"

namespace perflane {

class program;

struct run_counts {
  int warmups = 1;
  int samples = 3;

  bool operator==(run_counts const&) const = default;
};

inline constexpr run_counts one_sample{.warmups = 0, .samples = 1};

/// What a program says of one config. <perflane/workload.hpp> explains the fields.
struct workload_description {
  std::shared_ptr<perflane::program const> program;
  fs::path program_file;  ///< Empty for a command, whose config names it.
  std::string family;
  /// For a workload that this build left out, only `family` and the next two are known.
  bool is_built = true;
  std::string skip_reason;
  std::string missing_library;
  bool is_switched_off = false;  ///< The build was told to do without that library.
  std::vector<std::string> params;
  int gpus = 1;
  bool takes_any_machine = false;  ///< Only its config can say whether it needs a GPU.
  std::vector<std::string> features;
  memory_need memory;
  std::vector<metric> metrics;  ///< Empty if only a run tells which metrics there are.
  run_counts counts;            ///< Where the config gives none.
  std::map<std::string, std::string> libraries;
  std::string engine;
  std::string weights;
  std::map<std::string, std::string> storage;
  std::map<std::string, std::string> inputs;
  bool uses_gpu_link = false;
  bool only_moves_data = false;
  machine_test_kind machine_test = machine_test_kind::none;
};

/// A config that its program has accepted.
struct benchmark {
  perflane::config config;
  workload_description workload;
  std::vector<std::string> labels;  ///< Its lanes, topology, tier and family.
  /// The folder at which a command's relative paths start, if not its config's folder.
  std::optional<fs::path> home{};
  launcher started_by{};  ///< Set only for a profiled run.
  /// The PATTERN that chose it by the name of a command's result. Empty for all of its results.
  std::string result_pattern{};
  usual_samples usual{};  ///< A worker may end its sampling on these.

  /// The GPUs that it is given on a machine. One that is present but unusable still counts.
  [[nodiscard]] int gpus_on(machine const& here) const {
    return here.gpus.empty() && here.gpu_problem.empty() ? config.least_gpus() : config.gpus;
  }
  [[nodiscard]] run_counts counts() const {
    return {config.warmups.value_or(workload.counts.warmups),
            config.samples.value_or(workload.counts.samples)};
  }
  [[nodiscard]] benchmark with_counts(run_counts other) const {
    auto counted = *this;
    counted.config.warmups = other.warmups;
    counted.config.samples = other.samples;
    return counted;
  }
};

/// A config's description, or else the error for the user. It has neither while no program has
/// claimed the config.
struct config_answer {
  std::optional<workload_description> description;
  std::string problem;
  bool worker_failed = false;  ///< No program offered the workload, and a worker did not answer.
};

struct program_offer {
  std::vector<std::string> workloads;  ///< Each `workload_id` that the program has.
  std::vector<config_answer> answers;  ///< One for each config.
};

enum class attempt_kind {
  first,
  confirmation,
  soak,  ///< Also asks for the output's digest, the plans and the memory in use.
};

/// What a program measured, to which the runner adds the telemetry and the wall time.
struct program_run {
  /// At least one. The reading of a metric that is derived from power has its source's samples.
  std::vector<run_result> results;
  std::optional<time_span> timed;  ///< When the samples were taken, if that is known.
  std::optional<double> timed_s;   ///< How long they took, where only that is known.
  std::optional<canary_times> compute_canary;
  std::optional<canary_times> memory_canary;
  std::optional<worker_memory> memory;
};

/// A command line that a config spells out, with every placeholder filled in.
struct invocation {
  std::vector<std::string> arguments;
  process_setting setting;
  std::string results_glob;  ///< Absolute; empty if no file is read.
  bool results_are_printed = false;
  std::optional<std::string> pick;  ///< A regular expression on the names of results.
  passed_values secrets;            ///< What `{env:NAME}` filled in, which no message may repeat.
  /// The variables that the arguments or the folder name, but that are not set.
  std::vector<std::string> unset_variables;

  [[nodiscard]] bool gives_results() const { return results_are_printed || !results_glob.empty(); }
};

class program {
 public:
  virtual ~program() = default;

  /// Describes the configs that are this program's, without a GPU. Throws if the program is broken.
  [[nodiscard]] virtual program_offer describe(std::span<config const> configs) const = 0;

  /// Runs a benchmark. `blank` has the config's identity and limits, with nothing measured.
  /// Whatever goes wrong in the process is a `failure` of a measurement, not an exception.
  [[nodiscard]] virtual program_run measure(benchmark const& item, run_result const& blank,
                                            attempt_kind kind) const = 0;

  /// Runs a group (process_groups.hpp), with a blank and a run for each of its benchmarks.
  [[nodiscard]] virtual std::vector<program_run> measure_together(
      std::span<benchmark const> items, std::span<run_result const> blanks,
      attempt_kind kind) const {
    std::vector<program_run> runs;
    for (std::size_t i = 0; i < items.size(); ++i) {
      runs.push_back(measure(items[i], blanks[i], kind));
    }
    return runs;
  }

  /// The command line that a benchmark's config spells out, if it does. `scratch` stands for the
  /// empty folder that each start gets.
  [[nodiscard]] virtual std::optional<invocation> configured_call(
      benchmark const& /*item*/, fs::path const& /*scratch*/) const {
    return std::nullopt;
  }
};

/// Whether a config's program comes from a build. If not, the config names a program of the user's.
[[nodiscard]] bool needs_build(config const& file);

/// Whether a config has its program write results to `file`, which is then no config.
[[nodiscard]] bool writes_results_to(config const& asked, fs::path const& file);

}  // namespace perflane
