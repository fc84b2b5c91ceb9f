#include <array>
#include <map>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include "support/json_text.hpp"

namespace perflane {
namespace {

std::string ascii_text(json const& scalar) {
  return scalar.dump(-1, ' ', true, json::error_handler_t::replace);
}

/// fmt picks the same digits and the same notation as Python, but writes 3.0 as "3".
std::string python_float(double value) {
  auto const text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): bounded by max_json_depth.
std::string canonical_text(json const& value) {
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (auto const& item : value) {
      parts.push_back(canonical_text(item));
    }
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (value.is_object()) {
    std::map<std::string, json const*> sorted;  // UTF-8 byte order is code point order.
    for (auto const& member : value.items()) {
      sorted.emplace(member.key(), &member.value());
    }
    for (auto const& [key, member] : sorted) {
      parts.push_back(ascii_text(key) + ':' + canonical_text(*member));
    }
    return fmt::format("{{{}}}", fmt::join(parts, ","));
  }
  return value.is_number_float() ? python_float(value.get<double>()) : ascii_text(value);
}

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, 32> digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error{"OpenSSL could not compute SHA-256"};
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string profile_id(std::string_view prefix, json const& profile) {
  return fmt::format("{}{:.16}", prefix, sha256_hex(canonical_text(profile)));
}

}  // namespace perflane
