#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace perflane {

/// A git repository that holds a team's records.
struct remote_address {
  std::string name;  ///< As the user gave it.
  std::string url;   ///< As git takes it. It never holds the token.
  std::string user;
  std::string token;  ///< Empty to leave it to git's own credentials.
  /// The variable that the token comes from, or should. Empty where no token applies.
  std::string token_variable;

  [[nodiscard]] bool is_hugging_face() const { return name.starts_with("hf://"); }
};

/// Reads a git URL, a path, or hf://datasets/OWNER/NAME, and finds its token. Throws input_error,
/// also for a URL with a password in it, which would show in logs and in the list of processes.
[[nodiscard]] remote_address parse_remote(std::string const& text);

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

  /// Runs git, and gives its standard output. Throws remote_error with git's words and, if one is
  /// known, the remedy.
  // NOLINTNEXTLINE(modernize-use-nodiscard): many commands print nothing.
  std::string operator()(std::vector<std::string> const& arguments, std::string input = {}) const;

 private:
  [[nodiscard]] std::string explain(process_result const& failed) const;

  remote_address remote_;
  std::vector<std::string> prefix_;
  process_setting setting_;
};

}  // namespace perflane
