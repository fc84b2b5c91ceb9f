#include "store/remote/address.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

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

}  // namespace perflane
