#pragma once

// Tells a webhook of each change in a lane's state, once (docs/ci.md#alerts).

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "ci/lane_result.hpp"
#include "ci/webhook.hpp"
#include "store/remote/sync.hpp"

namespace perflane::ci {

struct alert_setting {
  std::string topic;  ///< Such as "nightly". A lane has a state for each.
  std::string link;   ///< The job's page; may be empty.
  fs::path store;
  /// Where the states are kept, so that they outlast a runner. Without one they are in the store.
  std::optional<remote_address> remote;
  notice_sink notify;
};

struct alert_counts {
  std::size_t posted = 0;
  std::size_t waiting = 0;  ///< Those that could not be posted, and are for the next call.
};

/// Posts a message for each lane that has a new failure or passes again, after any that earlier
/// calls could not post. Trouble with the webhook or the remote is only told to `notify`.
[[nodiscard]] alert_counts post_changes(webhook const& target, std::span<lane_result const> results,
                                        alert_setting const& setting);

/// The outcomes that fail the lane, the gravest first.
[[nodiscard]] std::vector<record const*> failures_of(lane_result const& result);

/// A lane's state in Slack's markup. `known` are the failures that were posted before, as
/// failure_key() gives them; they come after the new ones.
[[nodiscard]] std::string alert_message(lane_result const& result,
                                        std::span<std::string const> known,
                                        alert_setting const& setting);

/// What makes a failure the same from one run to the next: its verdict and its benchmark.
[[nodiscard]] inline std::string failure_key(record const& run) {
  return run.status_name() + ' ' + run.identity.benchmark_id;
}

}  // namespace perflane::ci
