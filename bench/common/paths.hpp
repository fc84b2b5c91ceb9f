#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include <perflane/settings.hpp>

namespace perflane::bench {

/// Replaces a leading `~` by the home folder.
[[nodiscard]] inline std::filesystem::path with_home_folder(std::string const& written) {
  char const* const home = std::getenv("HOME");
  return home != nullptr && (written == "~" || written.starts_with("~/")) ? home + written.substr(1)
                                                                          : written;
}

/// Resolves a path that a config gives: a relative one starts at the config's folder.
[[nodiscard]] inline std::filesystem::path path_in_config(workload_config const& config,
                                                          std::string const& written) {
  return config.folder / with_home_folder(written);
}

}  // namespace perflane::bench
