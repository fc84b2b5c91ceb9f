#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "store/pack.hpp"
#include "store/remote/mirror.hpp"
#include "support/atomic_file.hpp"

namespace perflane {

/// The store's records by git's name for their bytes. Their summaries have no metrics.
using blob_records = std::multimap<std::string, record_summary>;
/// With `work`, only the records of that cohort::work_key().
[[nodiscard]] blob_records records_by_blob(store const& records, std::string const* work = nullptr);
[[nodiscard]] std::string blob_of_file(store const& records, std::string const& file);

/// The name for a file whose own name is taken by other bytes.
[[nodiscard]] std::string name_with_blob(std::string const& path, std::string const& blob);

/// Moves a file to where no verdict reads it and no push sends it. Nothing is deleted.
void set_aside(fs::path const& store_folder, std::string const& file);
/// Does so for several, and says why.
void set_aside(store const& records, std::vector<std::string> const& files, std::string_view why,
               notice_sink const& notify);

/// Records on their way into a store. A batch shares one wait for the disk.
class download {
 public:
  /// `here` must outlive this object.
  download(fs::path store_folder, blob_records const& here, notice_sink notify);

  /// Whether the store had these bytes, or they have been added.
  [[nodiscard]] bool has(std::string const& blob) const {
    return here_->contains(blob) || added_.contains(blob);
  }
  void add(packed_record const& incoming);
  /// Puts all that was added in place, and gives how many files are new so far.
  std::size_t finish();

 private:
  [[nodiscard]] bool is_there(packed_record const& incoming) const;
  void make_way_if_damaged(std::string const& path) const;

  fs::path folder_;
  blob_records const* here_;
  notice_sink notify_;
  std::set<std::string> added_;
  std::deque<atomic_file> drafts_;
  std::vector<packed_record> drafted_;  // without their bytes
  std::size_t bytes_ = 0;
  std::size_t written_ = 0;
};

}  // namespace perflane
