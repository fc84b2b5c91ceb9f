#include "store/remote/git.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "support/environment.hpp"
#include "support/secrets.hpp"

namespace perflane {
namespace {

/// For the first transfer of a long history. A silent server is given up far sooner.
constexpr std::chrono::minutes git_time_limit{30};

/// Git asks this for the token. It goes from a variable through the shell's built-in printf, so it
/// is in no process's arguments and in no file.
constexpr char const* credential_helper =
    R"(!answer() { test "$1" != get || printf 'username=%s\npassword=%s\n' )"
    R"("$PERFLANE_GIT_USER" "$PERFLANE_GIT_TOKEN"; }; answer)";

/// Scheme, host and port. A redirect to another host is not given the token.
std::string site_of(std::string const& url) {
  return url.substr(0, url.find('/', url.find("://") + 3));
}

process_setting git_setting() {
  process_setting setting{.variables = {{"GIT_TERMINAL_PROMPT", "0"},
                                        {"GIT_TRACE_REDACT", "1"},
                                        {"LC_ALL", "C"},
                                        {"GIT_DEFAULT_HASH", "sha1"}},
                          .max_output_bytes = std::size_t{1} << 30U};
  // These are set when we run inside a hook, and point at the user's own repository.
  for (auto const* const name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_QUARANTINE_PATH"}) {
    setting.variables[name] = std::nullopt;
  }
  // Git runs apart from the terminal, where a question from SSH would wait for ever.
  setting.variables["SSH_ASKPASS_REQUIRE"] = "force";
  if (environment("SSH_ASKPASS").empty()) {
    setting.variables["SSH_ASKPASS"] = "false";
  }
  return setting;
}

}  // namespace

std::string git_blob_id(std::string_view bytes) {
  auto const object = fmt::format("blob {}{}{}", bytes.size(), '\0', bytes);
  std::array<unsigned char, 20> digest{};
  if (EVP_Digest(object.data(), object.size(), digest.data(), nullptr, EVP_sha1(), nullptr) != 1) {
    throw std::runtime_error{"OpenSSL could not compute SHA-1"};
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

git_program::git_program(fs::path const& repository, remote_address remote)
    : remote_{std::move(remote)}, prefix_{"git"}, setting_{git_setting()} {
  std::vector<std::string> settings{"init.defaultBranch=main", "gc.autoDetach=false",
                                    "http.lowSpeedLimit=1", "http.lowSpeedTime=120"};
  if (!remote_.token.empty()) {
    // The empty one drops the user's helpers, which would be asked to save the token.
    settings.emplace_back("credential.helper=");
    settings.push_back(
        fmt::format("credential.{}.helper={}", site_of(remote_.url), credential_helper));
    setting_.variables["PERFLANE_GIT_USER"] = remote_.user;
    setting_.variables["PERFLANE_GIT_TOKEN"] = remote_.token;
  }
  for (auto& setting : settings) {
    prefix_.insert(prefix_.end(), {"-c", std::move(setting)});
  }
  prefix_.push_back("--git-dir=" + repository.string());
}

std::string git_program::operator()(std::vector<std::string> const& arguments,
                                    std::string input) const {
  auto command = prefix_;
  command.insert(command.end(), arguments.begin(), arguments.end());
  auto setting = setting_;
  setting.input = std::move(input);
  auto result = run_process(std::move(command), git_time_limit, setting);
  if (!result.failure.empty()) {
    throw remote_error{explain(result)};
  }
  return std::move(result.output);
}

std::string git_program::explain(process_result const& failed) const {
  std::vector<std::string> lines;
  for (auto const& line : split(masked(without_secrets(failed.errors), remote_.token), '\n')) {
    if (!line.starts_with("hint:") && line.find("askpass") == std::string::npos) {
      lines.push_back(trimmed(line));
    }
  }
  auto const words = tail(fmt::to_string(fmt::join(lines, "\n  | ")), 2000);
  bool const was_turned_away =
      std::ranges::any_of(std::array{"Authentication failed", "could not read Username",
                                     "could not read Password", "error: 401", "error: 403"},
                          [&](char const* sign) { return words.find(sign) != std::string::npos; });
  std::string remedy;
  if (was_turned_away && !remote_.token_variable.empty()) {
    remedy = remote_.token.empty()
                 ? fmt::format("; it wants a token, so set {}", remote_.token_variable)
                 : fmt::format("; it refused the token, so check {} and what it is allowed",
                               remote_.token_variable);
  }
  return fmt::format("git {} on the remote {}{}{}{}", failed.failure, remote_.name, remedy,
                     words.empty() ? "" : "\n  | ", words);
}

}  // namespace perflane
