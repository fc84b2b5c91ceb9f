#pragma once

// The figures that perflane ships for a lane, to compare with where the store has none. They are
// not records and never enter a store, so they cannot become a baseline.
//
// A file has one line of JSON for each piece of work: an entry of a platform's `work`, as
// report/platforms.hpp lays it out, with its `key` and the `driver` that it ran under.

#include <map>
#include <span>
#include <string>

#include "record/record.hpp"
#include "support/files.hpp"

namespace perflane {

/// Those of the records that were timed on a GPU, since the same GPU comes in any host and with any
/// drive. Throws input_error if there is none.
[[nodiscard]] std::string reference_figures_text(std::span<record const> one_machine);

/// The files LANE.jsonl in the folder, by lane.
[[nodiscard]] std::map<std::string, fs::path> reference_files(fs::path const& folder);

/// A platform whose first note gives the origin of its figures.
[[nodiscard]] json reference_platform(std::string const& name, fs::path const& file);

}  // namespace perflane
