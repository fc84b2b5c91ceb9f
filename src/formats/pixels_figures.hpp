#pragma once

// Which of our results stand for the figures in dgx-pixels' files.

#include <map>
#include <span>
#include <string>

#include "record/record.hpp"

namespace perflane {

enum class pixels_benchmark { gemm, memory, storage };

struct pixels_source {
  record const* run = nullptr;
  double value = 0.0;  ///< In our units.
};

/// By dgx-pixels' name for the figure.
using pixels_sources = std::map<std::string, pixels_source>;

/// A file states one size for all its figures, so they come from the size that has most of them,
/// and of several from dgx-pixels' own. What was imported from dgx-pixels serves only where none of
/// our results does.
[[nodiscard]] pixels_sources sources_for(pixels_benchmark file, std::span<record const> runs);

/// The side of a GEMM, or the bytes of a copy.
[[nodiscard]] double size_of_work(record const& run);

}  // namespace perflane
