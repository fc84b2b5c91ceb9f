#pragma once

// Moves a remote's old records into packs, and keeps its checkpoints true (docs/records.md#packs).

#include <cstddef>

#include "store/remote/mirror.hpp"

namespace perflane {

/// How many of a remote's newest records stay loose: `PERFLANE_LOOSE_RECORDS`, or the default.
/// Throws input_error.
[[nodiscard]] std::size_t chosen_loose_records();

/// Whether the remote had half as many loose records again at the last fetch.
[[nodiscard]] bool is_due_for_packing(mirror const& remote, std::size_t kept_loose);

/// Fetches, and if there is anything to do, adds one commit. So a kill leaves the remote
/// as it was, or packed. Trouble with the remote is only told to `notify`, as any later push can do
/// the work.
void pack_remote(mirror& remote, std::size_t kept_loose, notice_sink const& notify);

}  // namespace perflane
