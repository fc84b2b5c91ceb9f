#include "store/remote/git.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/secrets.hpp"

namespace perflane {
namespace {

std::string variable_or(char const* name, std::string const& fallback) {
  auto value = environment(name);
  return value.empty() ? fallback : value;
}

bool is_http(std::string_view url) {
  return lower_case(url).starts_with("https://") || lower_case(url).starts_with("http://");
}

/// The places where Hugging Face's own client looks, in its order.
std::string hugging_face_token() {
  auto const cache = variable_or("XDG_CACHE_HOME", environment("HOME") + "/.cache");
  auto const file =
      variable_or("HF_TOKEN_PATH", variable_or("HF_HOME", cache + "/huggingface") + "/token");
  return variable_or("HF_TOKEN", variable_or("HUGGING_FACE_HUB_TOKEN", read_system_file(file)));
}

remote_address hugging_face_address(std::string const& text) {
  auto const parts = split(text.substr(text.find("://") + 3), '/');
  auto const is_name = [](std::string const& part) {
    return !part.starts_with('.') && std::ranges::all_of(part, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
    });
  };
  if (parts.size() != 3 || parts[0] != "datasets" || !std::ranges::all_of(parts, is_name)) {
    throw input_error{"a Hugging Face remote is written hf://datasets/OWNER/NAME"};
  }
  auto endpoint = variable_or("HF_ENDPOINT", "https://huggingface.co");
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  return {.name = text,
          .url = fmt::format("{}/datasets/{}/{}", endpoint, parts[1], parts[2]),
          .user = "hf_user",
          .token = hugging_face_token(),
          .token_variable = "HF_TOKEN"};
}

/// What stands before the host, as in https://USER:PASSWORD@host/path.
std::string user_part(std::string const& url) {
  auto const start = url.find("://");
  // For HTTP, the last '@' of all, since a pasted password may hold a slash.
  auto const end = url.rfind('@', is_http(url) ? std::string::npos : url.find('/', start + 3));
  return start == std::string::npos || end == std::string::npos || end < start
             ? ""
             : url.substr(start + 3, end - start - 3);
}

bool looks_secret(std::string const& user) {
  return user.find(':') != std::string::npos ||
         std::ranges::any_of(std::array{"hf_", "ghp_", "ghs_", "gho_", "github_pat_", "glpat-"},
                             [&](char const* prefix) { return user.starts_with(prefix); });
}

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

remote_address parse_remote(std::string const& text) {
  remote_address remote{.name = trimmed(text), .url = trimmed(text)};
  if (remote.name.empty()) {
    throw input_error{
        "no remote is given; pass --remote or set PERFLANE_REMOTE to a git URL or to "
        "hf://datasets/OWNER/NAME"};
  }
  if (remote.is_hugging_face()) {
    remote = hugging_face_address(remote.name);
  } else if (is_http(remote.url)) {
    auto const in_url = user_part(remote.url);
    remote.user = in_url.empty() ? variable_or("PERFLANE_REMOTE_USER", "x-access-token") : in_url;
    remote.token_variable = "PERFLANE_REMOTE_TOKEN";
    remote.token = environment(remote.token_variable.c_str());
  } else if (remote.url.find(':') >= remote.url.find('/')) {  // git's own test for a path
    remote.url = fs::absolute(remote.url).lexically_normal();
  }
  if (looks_secret(user_part(remote.url))) {
    throw input_error{fmt::format(
        "the remote's URL holds a password or a token, which logs would show; take it out, and "
        "set {} to it",
        remote.token_variable.empty() ? "PERFLANE_REMOTE_TOKEN" : remote.token_variable)};
  }
  if (remote.token.find_first_of("\r\n") != std::string::npos) {
    throw input_error{remote.token_variable + " holds several lines; set it to the token alone"};
  }
  return remote;
}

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
                                    "clone.defaultRemoteName=origin", "http.lowSpeedLimit=1",
                                    "http.lowSpeedTime=120"};
  // Git would spend minutes on seeking deltas between packs.
  settings.emplace_back("core.bigFileThreshold=128k");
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
