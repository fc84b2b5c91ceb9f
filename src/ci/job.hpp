#pragma once

#include <functional>
#include <optional>

#include "ci/lane_result.hpp"
#include "ci/programs.hpp"
#include "store/remote/sync.hpp"

namespace perflane::ci {

struct history_setting {
  std::optional<remote_address> remote;
  upload_policy policy = upload_policy::never;
};

/// Pulls, works and pushes. Whatever goes wrong becomes a problem of the result, so that the job
/// still has something to show. After a failed pull nothing is measured: an empty history would
/// pass any slowdown.
[[nodiscard]] lane_result run_job(job_setting const& job, history_setting const& history,
                                  std::function<void(lane_result&)> const& work);

}  // namespace perflane::ci
