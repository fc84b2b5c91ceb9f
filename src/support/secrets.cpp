#include "support/secrets.hpp"

#include <openssl/evp.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <iterator>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

/// A shorter value is a switch or a count, as in MAX_TOKEN=512, and would mask innocent text.
constexpr std::size_t shortest_secret = 8;
/// A shorter value is found by chance inside other words.
constexpr std::size_t shortest_distinct_value = 4;

/// Whether the part of `text` from `from` up to `to` is no part of a longer word or number.
bool stands_alone(std::string_view text, std::size_t from, std::size_t to) {
  // A place before the start wraps round, and so is past the end too.
  auto const byte = [&](std::size_t at) -> unsigned char {
    return at < text.size() ? text[at] : 0;
  };
  auto const continues = [&](std::size_t next, std::size_t beyond) {
    return std::isalnum(byte(next)) != 0 || (byte(next) == '.' && std::isdigit(byte(beyond)) != 0);
  };
  return !continues(from - 1, from - 2) && !continues(to, to + 1);
}

/// A value as it stands in a URL.
std::string percent_encoded(std::string_view value) {
  std::string encoded;
  for (unsigned char const byte : value) {
    bool const is_plain = std::isalnum(byte) != 0 || std::strchr("-._~", byte) != nullptr;
    encoded += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

/// What base64 makes of a value at each of its three places within a longer text, as in an HTTP
/// header's user:password, less the letters that depend on its neighbours.
std::array<std::string, 3> in_base64(std::string_view value) {
  std::array<std::string, 3> spellings;
  for (std::size_t before = 0; before < spellings.size(); ++before) {
    std::vector<unsigned char> bytes(before);
    bytes.insert(bytes.end(), value.begin(), value.end());
    std::vector<unsigned char> letters(2 * bytes.size() + 4);
    EVP_EncodeBlock(letters.data(), bytes.data(), static_cast<int>(bytes.size()));
    spellings.at(before).assign(&letters.at((4 * before + 2) / 3),
                                &letters.at(4 * bytes.size() / 3));
  }
  return spellings;
}

bool names_a_secret(std::string_view name) {
  return std::ranges::any_of(std::array{"TOKEN", "SECRET", "PASSWORD", "_KEY", "WEBHOOK_URL"},
                             [&](char const* ending) { return name.ends_with(ending); });
}

/// The values of the variables whose names mark them as secrets.
std::vector<std::string> named_secrets() {
  std::vector<std::string> secrets;
  for (auto* const* entry = ::environ; *entry != nullptr; ++entry) {
    std::string_view const variable{*entry};
    auto const name = variable.substr(0, variable.find('='));
    if (auto const value = trimmed(variable.substr(std::min(name.size() + 1, variable.size())));
        names_a_secret(name) && value.size() >= shortest_secret) {
      secrets.push_back(value);
    }
  }
  return secrets;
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
  for (auto const& secret : named_secrets()) {
    text = masked(text, secret);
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

void passed_values::add(std::string_view value) {
  auto spellings = split(value, '\n');
  for (bool const is_ascii : {false, true}) {
    auto const quoted = json(value).dump(-1, ' ', is_ascii, json::error_handler_t::replace);
    spellings.push_back(quoted.substr(1, quoted.size() - 2));
  }
  spellings.push_back(percent_encoded(value));
  if (value.size() >= shortest_secret) {
    std::ranges::move(in_base64(value), std::back_inserter(spellings));
  }
  for (auto const& spelling : spellings) {
    if (auto const bare = trimmed(spelling);
        !bare.empty() && std::ranges::count(values_, bare) == 0) {
      values_.push_back(bare);
    }
  }
}

std::string passed_values::masked_from(std::size_t least_size, std::string_view text) const {
  // All values are found before any is masked, since one may hold or overlap another.
  std::vector<bool> is_hidden(text.size());
  for (auto const& value : values_) {
    bool const must_stand_alone =
        value.size() < (parse_number(value) ? shortest_secret : shortest_distinct_value);
    for (auto at = text.find(value); value.size() >= least_size && at != std::string_view::npos;
         at = text.find(value, at + 1)) {
      if (!must_stand_alone || stands_alone(text, at, at + value.size())) {
        std::fill_n(is_hidden.begin() + static_cast<std::ptrdiff_t>(at), value.size(), true);
      }
    }
  }
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_hidden[at]) {
      result += text[at];
    } else if (at == 0 || !is_hidden[at - 1]) {
      result += "***";
    }
  }
  return result;
}

std::string passed_values::masked_text(std::string_view text) const {
  // Both kinds are sought in the whole text, since masking one could hide a part of the other.
  auto all = *this;
  std::ranges::move(named_secrets(), std::back_inserter(all.values_));
  return all.masked_from(1, text);
}

std::string passed_values::masked_name(std::string_view name) const {
  return masked_from(shortest_secret, name);
}

// NOLINTNEXTLINE(misc-no-recursion): parse_json limits the depth.
json passed_values::masked_document(json const& document) const {
  if (!document.is_structured()) {
    return document.is_string() ? json(masked_from(1, document.get<std::string>())) : document;
  }
  json made(document.type());
  for (auto const& part : document.items()) {
    (made.is_array() ? made.emplace_back() : made[masked_name(part.key())]) =
        masked_document(part.value());
  }
  return made;
}

}  // namespace perflane
