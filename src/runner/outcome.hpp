#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "record/record.hpp"
#include "support/files.hpp"
#include "support/json_mapper.hpp"

namespace perflane {

enum class skip_code {
  unstated,         ///< A stored outcome gives only the words.
  tier,             ///< Its tier is above PERFLANE_TIER.
  no_gpu,           ///< It needs a GPU, or names `gpu_types`, and the machine has none.
  too_few_gpus,     ///< It needs more GPUs than the machine has.
  gpu_type,         ///< `gpu_types` or `except_gpu_types` rules out this GPU.
  missing_feature,  ///< The GPU lacks a precision or another feature.
  memory,           ///< It does not fit in the free memory.
  not_built,        ///< The build left its workload out.
  workload,         ///< The workload, or a Google Benchmark case, gave a reason of its own.
  machine_test,     ///< `ab` does not pair a test of the machine.
  absent,           ///< One side of `ab` has no such benchmark.
  interrupted,      ///< A signal ended a soak before its first run did.
  switched_off,     ///< The build was told to do without a library that it needs.
};
inline constexpr enum_names<skip_code, 13> skip_code_names{
    {"unstated", "tier", "no_gpu", "too_few_gpus", "gpu_type", "missing_feature", "memory",
     "not_built", "workload", "machine_test", "absent", "interrupted", "switched_off"}};

/// Whether a benchmark that is meant for this machine could not run.
[[nodiscard]] constexpr bool is_incapacity(skip_code code) {
  return code == skip_code::memory || code == skip_code::not_built || code == skip_code::workload ||
         code == skip_code::switched_off;
}

/// Why a benchmark did not run. `code` is for programs, and `text` for people.
struct skip {
  skip_code code = skip_code::unstated;
  std::string text;
};

/// What came of one benchmark: a record, or else the reason why it was skipped.
struct outcome {
  std::string benchmark_id;
  bool gpu_work_was_due = false;  ///< The benchmark needs a GPU and is in the chosen tier.
  /// The benchmark's tier is above PERFLANE_TIER, though `skip` may give a more lasting reason.
  bool is_above_tier = false;
  std::optional<perflane::skip> skip;
  std::optional<record> result;
  fs::path file;  ///< Where the record was stored; empty if it was not.

  /// The words of the skip; empty if there is none.
  [[nodiscard]] std::string skip_text() const { return skip ? skip->text : ""; }
  [[nodiscard]] std::string const& config_id() const {
    return result ? result->identity.config_id() : benchmark_id;
  }
  [[nodiscard]] std::optional<perflane::status> status() const;
  /// That of the verdict, unless a label or a mute lets it through.
  [[nodiscard]] perflane::exit_status exit_status(bool require_baseline) const;
};

[[nodiscard]] exit_status worst_of(std::span<outcome const> outcomes, bool require_baseline);
[[nodiscard]] std::vector<record> records_of(std::span<outcome const> outcomes);

/// An outcome's JSON leaves out `file`, which another machine may not see.
void map_fields(json_mapper& io, outcome& made);

/// The variable by which a program that calls CTest or `ab` chooses the file of the outcome log.
inline constexpr char const* outcome_log_variable = "PERFLANE_OUTCOME_LOG";

struct logged_outcome {
  std::string test;  ///< The config's id. A result that a command wrote may have another.
  outcome made;
};

[[nodiscard]] std::vector<outcome> outcomes_of(std::span<logged_outcome const> entries);

/// The outcomes of one call of CTest. Each test is a process of its own, so they share a file.
class outcome_log {
 public:
  explicit outcome_log(fs::path file)
      : file_{std::move(file)}, problem_file_{fs::path{file_}.replace_extension(".txt")} {}

  void clear() const;
  void add(std::string const& test, outcome const& made) const;
  [[nodiscard]] std::vector<logged_outcome> entries() const;
  [[nodiscard]] std::vector<outcome> read() const { return outcomes_of(entries()); }

  /// Holds what the tests of one call of CTest pass on to each other, until clear().
  [[nodiscard]] fs::path folder() const { return fs::path{file_}.replace_extension(".held"); }

  /// The log of a test that an earlier one has measured together with its own, until its turn
  /// comes.
  [[nodiscard]] outcome_log held_for(std::string const& test) const;

  /// Keeps a lane guard's error for the summary, as CTest shows a test's output only on request.
  void set_problem(std::string const& message) const;
  [[nodiscard]] std::string problem() const;

 private:
  fs::path file_;
  fs::path problem_file_;
};

}  // namespace perflane
