#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/pack.hpp"
#include "store/remote/remote_contents.hpp"

namespace perflane {

/// A record of the remote, as this release reads it.
struct remote_record {
  /// Throws input_error as read_record does.
  explicit remote_record(packed_record const& file);

  std::string blob;
  record_summary summary;  ///< Its `file` is its path on the remote.
  bool is_trusted = false;
  bool is_to_be_packed = false;
};

/// Loose records, oldest first, by work_folder().
using loose_records = std::map<std::string, std::vector<remote_record>>;

/// Gives the mirror the new packs and checkpoint of each work that needs them, and returns the
/// changes for mirror::push. It reads nothing but the remote, so no store's state can get into a
/// checkpoint. It leaves a work alone if it cannot read every packed record of it.
[[nodiscard]] blobs_by_path pack_works(mirror& remote, remote_contents const& there,
                                       loose_records loose);

}  // namespace perflane
