#include "support/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace perflane {
namespace {

/// A shorter value is a switch or a count, as in MAX_TOKEN=512, and would mask innocent text.
constexpr std::size_t shortest_secret = 8;

bool names_a_secret(std::string_view name) {
  return std::ranges::any_of(std::array{"TOKEN", "SECRET", "PASSWORD", "_KEY"},
                             [&](char const* ending) { return name.ends_with(ending); });
}

}  // namespace

std::string masked(std::string_view text, std::string_view secret) {
  std::string result;
  for (auto at = text.find(secret); !secret.empty() && at != std::string_view::npos;
       at = text.find(secret)) {
    result.append(text.substr(0, at)).append("***");
    text.remove_prefix(at + secret.size());
  }
  return result.append(text);
}

std::string without_secrets(std::string text) {
  for (auto* const* entry = ::environ; *entry != nullptr; ++entry) {
    std::string_view const variable{*entry};
    auto const name = variable.substr(0, variable.find('='));
    if (auto const value = trimmed(variable.substr(std::min(name.size() + 1, variable.size())));
        names_a_secret(name) && value.size() >= shortest_secret) {
      text = masked(text, value);
    }
  }
  return text;
}

void mask_secrets_in(json& document) {  // NOLINT(misc-no-recursion): parse_json limits the depth.
  if (document.is_string()) {
    document = without_secrets(document.get<std::string>());
  } else if (document.is_structured()) {
    for (auto& part : document) {
      mask_secrets_in(part);
    }
  }
}

}  // namespace perflane
