#pragma once

#include <vector>

#include "import/collect.hpp"
#include "store/store.hpp"

namespace perflane {

/// The results of some files as `compare` judges them, so that what a file leaves out loses no
/// baseline.
///
/// - Another tool's result that has no baseline joins the cohort of the newest one whose hardware
///   differs only in what either file does not say, such as the disk or the GPU. `notify` is told.
/// - A case that skipped itself is added as a failed run, if it has a baseline on this hardware.
[[nodiscard]] std::vector<run_result> results_to_judge(collected_results found,
                                                       store const& records,
                                                       notifier const& notify);

}  // namespace perflane
