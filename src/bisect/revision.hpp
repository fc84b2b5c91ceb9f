#pragma once

#include "ab/checkout.hpp"
#include "runner/suite.hpp"

namespace perflane::bisect {

/// The benchmarks of one commit, which is checked out and built in the cache.
class revision {
 public:
  /// `configs` is a folder that the user named. Throws input_error.
  revision(build_recipe const& recipe, std::string const& commit, std::optional<fs::path> configs,
           notifier const& notify);

  [[nodiscard]] checkout const& code() const noexcept { return code_; }

  /// Builds it, and describes its benchmark of this id, or with no id all of them. Where it has no
  /// such config, the one in the user's folder serves. Throws input_error if it does not build.
  [[nodiscard]] suite load(std::string const& id = {});

 private:
  [[nodiscard]] fs::path own_configs();

  checkout code_;
  std::optional<fs::path> configs_;
};

}  // namespace perflane::bisect
