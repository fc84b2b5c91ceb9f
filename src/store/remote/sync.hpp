#pragma once

// Records are told apart by their bytes, not their paths. Where two have one name, the later gets
// another, so neither side ever loses or overwrites one.

#include <cstddef>
#include <functional>
#include <string>

#include "store/remote/git.hpp"
#include "store/store.hpp"
#include "support/enum_names.hpp"

namespace perflane {

/// FastVideo's `PERF_UPLOAD_POLICY`. `pass` is the records with `success`, so calibration too.
enum class upload_policy { never, pass, always };
inline constexpr enum_names<upload_policy, 3> upload_policy_names{{"never", "pass", "always"}};

/// The policy that the environment sets, or `if_unset`. Throws input_error for another word.
[[nodiscard]] upload_policy chosen_upload_policy(upload_policy if_unset);

using notice_sink = std::function<void(std::string const&)>;

enum class pull_extent {
  everything,
  /// The records that are not packed, and a checkpoint in place of each work's packs.
  for_verdicts,
};

/// Adds to the store each record of the remote that it lacks, and gives how many. Sets aside those
/// that the remote has withdrawn, and batches that rival its baselines. With `lane`, checkpoints
/// come without the records of other lanes. Throws remote_error, or std::system_error for the
/// store.
std::size_t pull_records(store const& records, remote_address const& remote,
                         notice_sink const& notify, pull_extent extent = pull_extent::everything,
                         std::string const& lane = {});

/// Replaces the checkpoint of one cohort::work_key() by the records that it stands for. Throws as
/// above.
void pull_packs_of(store const& records, std::string const& work, remote_address const& remote,
                   notice_sink const& notify);

struct push_result {
  std::size_t pushed = 0;
  std::size_t held_back = 0;    ///< By the policy.
  bool lost_an_accept = false;  ///< The team had moved that baseline since.
};

/// Adds to the remote, in one commit, each record that it has never held and the policy allows.
/// If they set a baseline, it pulls first. After a failure the next call sends the same
/// records. It then packs the remote's old records, if that is due. Throws as above.
push_result push_records(store const& records, remote_address const& remote, upload_policy policy,
                         notice_sink const& notify);

}  // namespace perflane
