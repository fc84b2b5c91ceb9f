#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "store/remote/address.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace perflane {

/// The remote cannot be reached, or refuses. The message holds no token.
class remote_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The name that git gives to a file of these bytes: 40 hex digits.
[[nodiscard]] std::string git_blob_id(std::string_view bytes);

/// The git program, on a bare repository of our own and with a remote's credentials. It never
/// prompts, and keeps the user's settings for proxies, certificates and SSH.
class git_program {
 public:
  git_program(fs::path const& repository, remote_address remote);

  /// Gives standard output. Throws remote_error with git's words and, if one is known, the remedy.
  // NOLINTNEXTLINE(modernize-use-nodiscard): many commands print nothing.
  std::string operator()(std::vector<std::string> const& arguments, std::string input = {}) const;

 private:
  [[nodiscard]] std::string explain(process_result const& failed) const;

  remote_address remote_;
  std::vector<std::string> prefix_;
  process_setting setting_;
};

}  // namespace perflane
