#pragma once

// A checkpoint stands in for the packs of one work, so that a verdict need not fetch them. Its file
// has a line for the struct below. Then come the old records that verdicts are likely to open, as
// in a pack; those of each lane have a file of their own on the remote. It is only a cache:
// wherever it does not serve, the packs do.

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "gate/history.hpp"

namespace perflane {

/// The replay of a work's history up to its last packed record. Replaying the later records on top
/// of it gives what the whole history does, while the records up to there are still the same.
struct checkpoint {
  std::string work;
  /// The highest rank that it has replayed.
  std::int64_t horizon = std::numeric_limits<std::int64_t>::min();
  std::map<std::string, std::string> packs;  ///< The blob of each, by its path on the remote.
  std::set<std::string> loose;               ///< The blobs that it has replayed and no pack holds.
  std::set<std::string> carried;             ///< The blobs that its files have copies of.
  history_replay state;                      ///< Its records' files are as packed_file names them.

  template <typename Codec, typename Self>
  static void each_field(Codec& codec, Self& self) {
    codec.pass(self.work, self.horizon, self.packs, self.loose, self.carried, self.state);
  }
};

/// In the binary form of the index.
[[nodiscard]] std::string encode_checkpoint(checkpoint const& point);
[[nodiscard]] bool decode_checkpoint(std::string_view bytes, checkpoint& point);

/// As a JSON array, in which each text of a record can be searched for.
[[nodiscard]] std::string checkpoint_to_text(checkpoint const& point);
[[nodiscard]] bool checkpoint_from_text(std::string_view text, checkpoint& point);

/// Names the layout of a checkpoint, and the newest schema of the records that it may have
/// replayed.
[[nodiscard]] std::string checkpoint_format();

/// The first line of a checkpoint's file.
[[nodiscard]] std::string checkpoint_line(checkpoint const& point);
/// Nothing if the file is damaged, or has another checkpoint_format().
[[nodiscard]] std::optional<checkpoint> read_checkpoint(std::string_view file_text);

/// What stands for the file of a record that a checkpoint has replayed.
[[nodiscard]] std::string packed_file(std::string const& blob);
/// The blob in such a name; empty for a real file.
[[nodiscard]] std::string blob_of_packed_file(std::string const& file);

}  // namespace perflane
