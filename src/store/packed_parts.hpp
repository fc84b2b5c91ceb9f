#pragma once

// What a store lacks of its remote's history, and the checkpoints that stand in for that.

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "store/checkpoint.hpp"
#include "support/file_lock.hpp"

namespace perflane {

/// How far a store is from whole. The defaults are those of a whole one.
struct store_extent {
  std::string commit;                  ///< The remote's, at the last pull.
  bool is_unfinished = false;          ///< That pull stopped halfway, so anything may be missing.
  std::set<std::string> packed_works;  ///< The work_folder() of each work that has a packed_part.
};

/// What a store knows of a work whose packs it has not unpacked, or not all of.
struct packed_part {
  std::string commit;             ///< As store_extent::commit, unless it is stale.
  std::set<std::string> covered;  ///< The store's own files that the checkpoint has replayed.
  std::string damage;             ///< As history::damage. If there is any, `point` is blank.
  checkpoint point;

  template <typename Codec, typename Self>
  static void each_field(Codec& codec, Self& self) {
    codec.pass(self.commit, self.covered, self.damage, self.point);
  }
};

/// In the binary form of the index.
[[nodiscard]] std::string encode_packed_part(packed_part const& part);
[[nodiscard]] bool decode_packed_part(std::string_view bytes, packed_part& part);

/// A store's extent and its packed parts. The extent has no dot-name, so that a copy of the store
/// which leaves those out cannot pass for whole. Methods throw std::system_error.
class packed_parts {
 public:
  explicit packed_parts(fs::path const& store_folder);

  /// A pull holds this while it changes the store, and a verdict while it reads. Nothing if the
  /// store is not there yet, or is read-only.
  [[nodiscard]] std::optional<file_lock> lock() const;

  /// It is unfinished if its file is damaged, or is missing beside the parts.
  [[nodiscard]] store_extent extent() const;
  /// Call it after writing the parts that it lists. It removes all others.
  void set_extent(store_extent const& extent) const;
  /// As history::damage, for a store whose extent is unfinished.
  [[nodiscard]] std::string about_unfinished_pull() const;
  /// What to do about a part that no pull can renew.
  [[nodiscard]] std::string last_resort() const;

  /// Nothing if the extent does not list the work.
  [[nodiscard]] std::optional<packed_part> read(std::string const& work,
                                                store_extent const& extent) const;
  /// The records that came with the checkpoint, for find_in_pack. Empty if there are none.
  [[nodiscard]] std::string records_of(std::string const& work) const;
  void write(std::string const& work, packed_part const& part, std::string_view records = {}) const;

 private:
  fs::path store_folder_;
  fs::path extent_file_;
  fs::path folder_;
};

}  // namespace perflane
