#pragma once

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace perflane {

/// The folder for what can be made again: `PERFLANE_CACHE`, else one in the user's cache. Throws
/// input_error.
[[nodiscard]] inline fs::path cache_folder() {
  if (auto const chosen = environment("PERFLANE_CACHE"); !chosen.empty()) {
    return fs::absolute(chosen);
  }
  if (fs::path const caches = environment("XDG_CACHE_HOME"); caches.is_absolute()) {
    return caches / "perflane";
  }
  if (fs::path const home = environment("HOME"); !home.empty()) {
    return home / ".cache/perflane";
  }
  throw input_error{"HOME is not set, so there is no cache; set PERFLANE_CACHE to a folder"};
}

}  // namespace perflane
