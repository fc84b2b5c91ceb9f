#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "store/checkpoint.hpp"
#include "store/remote/mirror.hpp"

namespace perflane {

/// The remote's file that names every pack, so that a lost one is not taken for a withdrawal. It
/// has no dot-name, since tools that copy a repository often leave those out.
inline constexpr char const* pack_list_path = "perflane-packs.txt";

/// The path of a work's checkpoint, by work_folder(). With `lane`, that of the checkpoint's pack of
/// the records that only this lane's verdicts open.
[[nodiscard]] std::string checkpoint_path(std::string const& work, std::string const& lane = {});
[[nodiscard]] bool is_checkpoint_path(std::string const& path);

/// One work's folder of packs.
struct packed_work {
  blobs_by_path packs;
  blobs_by_path checkpoint_files;  ///< With those of the lanes.
  std::string damage;              ///< Of a pack that is missing or was read, as history::damage.
};

/// A remote's files as of the mirror's last fetch, by their kind.
struct remote_contents {
  explicit remote_contents(mirror& source);

  /// The checkpoint in a file of this work, unless a record that it has replayed may have gone.
  [[nodiscard]] std::optional<checkpoint> checkpoint_in(std::string const& work,
                                                        std::string_view file_text) const;

  blobs_by_path loose;
  std::set<std::string> loose_blobs;
  std::map<std::string, packed_work> works;  ///< By work_folder().
  std::set<std::string> listed_packs;        ///< The paths in the list of packs.
};

/// The work_folder() in the path of a pack or of a checkpoint's file; empty for any other path.
[[nodiscard]] std::string work_of_path(std::string const& path);

}  // namespace perflane
