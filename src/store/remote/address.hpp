#pragma once

#include <string>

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

}  // namespace perflane
