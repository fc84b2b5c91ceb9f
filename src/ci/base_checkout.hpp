#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"

namespace perflane::ci {

/// The code that a change starts from, beside the checkout that holds the working folder.
class base_checkout {
 public:
  /// `base` is a folder with a checkout, or a git revision. For the latter, the commit where HEAD
  /// left it is checked out in `scratch`, which is emptied first. Throws input_error.
  base_checkout(std::string const& base, fs::path const& scratch);

  /// The counterpart of the working folder.
  [[nodiscard]] fs::path const& folder() const noexcept { return folder_; }

  /// Where the base has what HEAD has at this path; nothing if that lies outside the checkout.
  [[nodiscard]] std::optional<fs::path> counterpart(fs::path const& in_head) const;

 private:
  fs::path head_root_;
  fs::path root_;
  fs::path folder_;
};

}  // namespace perflane::ci
