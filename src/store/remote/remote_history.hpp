#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "store/packed_parts.hpp"
#include "store/remote/download.hpp"
#include "store/remote/remote_contents.hpp"

namespace perflane {

/// A remote's records as of the mirror's last fetch, loose or packed, set against those of a store.
class remote_history {
 public:
  /// Reads the packs that may hold the store's records. Throws remote_error if the remote has lost
  /// all that it shared with the store, or if the store has only a part of another remote.
  remote_history(store const& records, mirror& source);

  /// As pull_records. Call it once. It is in pull.cpp.
  std::size_t pull(pull_extent extent, notice_sink const& notify, std::string const& lane = {});

  /// The store's records that the remote has never held, by blob.
  [[nodiscard]] std::map<std::string, record_summary> unshared() const;

 private:
  void find_packed_records();
  void open_packs(blobs_by_path const& packs, download* incoming);
  /// Whether the remote holds a record of the store, or has a damaged pack that may.
  [[nodiscard]] bool may_hold(std::string const& blob, record_summary const& run) const;
  void refuse_emptied_remote() const;
  void refuse_part_of_another_remote();

  /// Gives the store each checkpoint that can stand in for the packs there, and names their works.
  std::set<std::string> take_checkpoints(blobs_by_path const& files);
  /// The rank and the file of the store's trusted records, by cohort::work_key() and in order.
  using ranked_files = std::multimap<std::string, std::pair<std::int64_t, std::string>>;
  /// Nothing unless the text is a checkpoint that can stand in for the packs of this work.
  [[nodiscard]] std::optional<packed_part> part_from(std::string const& name, std::string_view text,
                                                     ranked_files const& trusted) const;
  void unpack_all_but(std::set<std::string> const& left_packed, download& incoming);

  store const* records_;
  mirror* source_;
  blob_records here_;
  remote_contents there_;
  std::set<std::string> opened_packs_;    // their paths
  std::set<std::string> packed_;          // the blobs in the packs that were read
  std::set<std::string> packs_all_here_;  // the paths of packs whose every record the store has
};

/// The intact records of a pack, which the mirror then remembers. If it has others, it says so in
/// `damage`.
[[nodiscard]] std::vector<packed_record> open_pack(mirror& source, std::string const& path,
                                                   std::string_view text, std::string& damage);

}  // namespace perflane
