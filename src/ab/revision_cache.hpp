#pragma once

// Checkouts of revisions, with their builds, under PERFLANE_CACHE.

#include <cstdint>
#include <functional>
#include <string>

#include "support/files.hpp"

namespace perflane {

inline constexpr std::size_t most_cached_revisions = 8;
inline constexpr std::uintmax_t most_cached_bytes = std::uintmax_t{20} << 30U;

/// One folder of the cache. No process removes it while this object lives.
class cached_revision {
 public:
  /// `fill` is given the path of the checkout, unless an earlier call has filled it.
  cached_revision(std::string const& name, std::function<void(fs::path const&)> const& fill);

  [[nodiscard]] fs::path root() const { return folder_ / "source"; }

  /// Calls `build`, unless that has succeeded within the hour. After that, a build's own rules have
  /// to say whether a library or a compiler has changed under it.
  void build_once(std::function<void()> const& build) const;

 private:
  /// Removes the least recently used revisions until the cache is within its bounds.
  void trim() const;

  fs::path folder_;
  descriptor in_use_;
};

}  // namespace perflane
