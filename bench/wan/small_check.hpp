#pragma once

#include <perflane/workload.hpp>

#include "models/wan/pipeline.hpp"

namespace perflane::bench {

/// Runs each stage at the tiny shape on `device` and on the reference back end, from the same
/// input, with the types, placement and guidance of `like`.
[[nodiscard]] output_check check_stages_against_reference(ops::backend& device,
                                                          models::wan::generation const& like);

/// For the reference back end itself: decoding a frame at a time must equal decoding all at once.
[[nodiscard]] output_check check_frame_cache();

}  // namespace perflane::bench
