#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "record/record.hpp"

namespace perflane {

inline constexpr std::size_t baseline_window = 5;
inline constexpr std::size_t noise_window = 20;

/// Picks the few of a cohort's eligible runs that its baseline rests on. A `Handle` is whatever
/// leads the caller to a record, so the choice can be made before any file is opened.
template <typename Handle>
struct baseline_runs {
  std::deque<Handle> recent;               ///< Up to noise_window, since the latest accepted shift.
  std::vector<Handle> anchors;             ///< The latest batch that was seeded or accepted.
  std::map<std::string, Handle> arrivals;  ///< Each other machine's first run since the anchors.

  /// Takes the runs oldest first.
  void add(Handle const& past, std::string const& machine_id, bool is_anchor, bool restarts) {
    if (restarts) {
      recent.clear();
    }
    // FastVideo's batches have no mark of their start, but lie together.
    if (restarts || (is_anchor && !last_was_anchor_)) {
      anchors.clear();
      anchor_machines_.clear();
    }
    if (is_anchor) {
      anchors.push_back(past);
      anchor_machines_.insert(machine_id);
      arrivals.clear();
    } else if (!anchor_machines_.contains(machine_id)) {
      arrivals.try_emplace(machine_id, past);
    }
    last_was_anchor_ = is_anchor;
    recent.push_back(past);
    if (recent.size() > noise_window) {
      recent.pop_front();
    }
  }

  /// See history_replay::each_field.
  template <typename Codec, typename Self>
  static void each_field(Codec& codec, Self& self) {
    codec.pass(self.recent, self.anchors, self.arrivals, self.anchor_machines_,
               self.last_was_anchor_);
  }

 private:
  std::set<std::string> anchor_machines_;
  bool last_was_anchor_ = false;
};

using record_span = std::span<record const* const>;

/// What the eligible records of some work, since its latest accepted shift, say to expect.
class baseline {
 public:
  /// `history` is as history::records, and must outlive this object.
  baseline(std::span<record const> history, cohort const& subject);

  /// The records of the rolling baseline, oldest first.
  [[nodiscard]] record_span records() const noexcept;
  /// The latest batch that someone seeded or accepted. It does not roll, so drift shows against it.
  [[nodiscard]] record_span anchors() const noexcept { return runs_.anchors; }

  [[nodiscard]] bool has_values() const;
  /// The newest record, if the baseline is carried over from other software or hardware. Else null.
  [[nodiscard]] record const* before_update() const noexcept { return before_update_; }
  [[nodiscard]] std::optional<double> median_of(std::string const& metric) const;
  /// The runs that tell its noise, oldest first.
  [[nodiscard]] record_span recent() const noexcept { return recent_; }
  /// How long its runs have gone on; with `machine_id`, only those on that GPU or host.
  [[nodiscard]] instant::duration age(std::string const* machine_id = nullptr) const;
  /// How much worse than the anchors a GPU or host was in its first run after them, as a fraction;
  /// 0 for one that they were measured on.
  [[nodiscard]] double handicap_on_arrival(std::string const& machine_id, metric const& spec) const;

 private:
  baseline_runs<record const*> runs_;
  std::vector<record const*> recent_;
  record const* before_update_ = nullptr;
};

/// The median of a metric over the records that have it.
[[nodiscard]] std::optional<double> median_in(record_span records, std::string const& metric);

/// The newest of the records that lie nearest to these values of their metrics. There must be one.
/// A later record may hold part of a loss already, and an earlier commit is less likely at hand.
[[nodiscard]] record const& nearest_run(record_span records,
                                        std::map<std::string, double> const& values);

/// How much worse a metric's median is in `records` than in `reference`, as a fraction.
[[nodiscard]] double gap_between(record_span records, record_span reference, metric const& spec);

/// The newest trusted record that has the subject's names but did other work, on any machine.
[[nodiscard]] record const* conflicting_recipe(std::span<record const> history,
                                               cohort const& subject);

}  // namespace perflane
