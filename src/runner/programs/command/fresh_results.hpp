#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "formats/results.hpp"

namespace perflane {

/// Tells the results that a program writes from those that earlier runs left. It is made before the
/// program starts, and never changes or removes a file.
class fresh_results {
 public:
  explicit fresh_results(std::string glob);

  /// The results of each matching file that is new or was written since; of one that has only
  /// grown, those that were added. Throws input_error for a bad file, or if there are none.
  [[nodiscard]] std::vector<saved_result> read(notifier const& notify) const;

 private:
  struct file_state {
    /// The inode, the size, and the time of the last write in seconds and nanoseconds.
    std::tuple<std::uint64_t, std::size_t, std::int64_t, std::int64_t> stamp;
    std::size_t digest = 0;  ///< Of the bytes, which tell what a coarse clock cannot.

    bool operator==(file_state const&) const = default;
  };

  [[nodiscard]] std::map<fs::path, file_state> look() const;
  [[nodiscard]] std::vector<saved_result> added_to(fs::path const& file,
                                                   notifier const& notify) const;

  std::string glob_;
  std::map<fs::path, file_state> before_;
};

}  // namespace perflane
