#pragma once

// Turns paths into the user's checkout to another one, so that its side does not reach HEAD's code.

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "support/files.hpp"

namespace perflane {

/// Where `path` lies under `root`; nothing if it lies elsewhere.
[[nodiscard]] std::optional<fs::path> place_under(fs::path const& root, fs::path const& path);

/// `text` with each path into `from` turned to `to`, if `is_moved` holds for the new path.
[[nodiscard]] std::string with_paths_moved(std::string text, fs::path const& from,
                                           fs::path const& to,
                                           std::function<bool(fs::path const&)> const& is_moved);

/// As above, where `to` has such a file. What it lacks is not tracked, such as a data set or an
/// installed dependency, and serves both.
[[nodiscard]] std::string with_paths_moved(std::string text, fs::path const& from,
                                           fs::path const& to);

using variable_values = std::map<std::string, std::string>;

/// The new value of each of our variables that leads into `from`, such as LD_LIBRARY_PATH.
[[nodiscard]] variable_values variables_moved(fs::path const& from, fs::path const& to);

/// Sets variables of this process, and puts them back at its end. No other thread may be running.
class scoped_variables {
 public:
  explicit scoped_variables(variable_values const& values);
  scoped_variables(scoped_variables const&) = delete;
  scoped_variables& operator=(scoped_variables const&) = delete;
  ~scoped_variables();

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

}  // namespace perflane
