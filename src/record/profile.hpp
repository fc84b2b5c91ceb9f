#pragma once

// Where a benchmark's time goes, and what accounts for a loss of it (docs/causes.md).

#include <optional>
#include <string>
#include <vector>

#include "support/enum_names.hpp"

namespace perflane {

class json_mapper;

enum class activity_kind {
  kernel,
  copy,      ///< Copies in one direction, or memsets.
  idle,      ///< The time in which the GPU had nothing to do.
  function,  ///< A function on the host.
};
inline constexpr enum_names<activity_kind, 4> activity_kind_names{
    {"kernel", "copy", "idle", "function"}};

/// One kernel, kind of copy or function. Its figures are those of one sample.
struct profile_entry {
  activity_kind kind = activity_kind::kernel;
  std::string name;
  std::vector<double> seconds;  ///< One for each profiled run.
  double launches = 0.0;
  double bytes = 0.0;   ///< What a copy moved.
  int registers = 0;    ///< Of each of a kernel's threads.
  int local_bytes = 0;  ///< Each thread's local memory, which is where registers spill to.
};

/// The time of a benchmark's samples, divided among entries. It comes from runs of its own.
struct profile {
  std::string tool;             ///< "cupti" or "perf".
  std::vector<double> total_s;  ///< One for each profiled run, with what no entry holds.
  std::vector<profile_entry> entries;
};

enum class cause_kind { slower, added, gone, replaced, more_launches, copies, host_wait, faster };
inline constexpr enum_names<cause_kind, 8> cause_kind_names{
    {"slower", "new", "gone", "replaced", "more_launches", "copies", "host_wait", "faster"}};

/// One difference between two profiles that is past their noise.
struct cause {
  cause_kind kind = cause_kind::slower;
  std::string name;    ///< The kernel, copy or function.
  std::string change;  ///< What happened to it, such as "is 12% slower, with 40 more registers".
  double base_s = 0.0;
  double head_s = 0.0;

  [[nodiscard]] double loss_s() const { return head_s - base_s; }
};

/// What accounts for the difference between two profiles. Times are those of one sample.
struct explanation {
  std::string obstacle;  ///< Why there are no profiles, and what to do. The rest is then empty.
  std::string tool;
  double base_s = 0.0;
  double head_s = 0.0;
  std::vector<cause> causes;           ///< The largest loss first. Gains come last.
  std::vector<std::string> timelines;  ///< Files for Perfetto, on the machine that measured.

  /// A cause's part of the whole loss, as a fraction; nothing if the whole is no loss.
  [[nodiscard]] std::optional<double> share_of(cause const& part) const;
  /// The part of the difference that no cause accounts for.
  [[nodiscard]] double unexplained_s() const;
  /// Sentences for people: the first `most` causes and what stays unexplained, or the obstacle.
  /// Names are in backticks.
  [[nodiscard]] std::vector<std::string> in_words(std::size_t most) const;
};

/// A commit at which a bisection found that a benchmark became slower.
struct slow_commit {
  std::string commit;
  std::string subject;
  double loss = 0.0;  ///< The size of the step, as a fraction.
  /// The commits just before it that could not be measured. The step may be at any of them.
  std::vector<std::string> untested;
};

void map_fields(json_mapper& io, profile& made);
void map_fields(json_mapper& io, explanation& made);
void map_fields(json_mapper& io, slow_commit& found);

}  // namespace perflane
