#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/enum_names.hpp"
#include "support/json.hpp"

namespace perflane {

/// A view of one value in a user's file that knows its own place. Every reader throws input_error
/// as `FILE: "key.path" problem; remedy`.
class json_field {
 public:
  json_field(json const& document, std::string file);

  [[nodiscard]] json const& value() const noexcept { return *value_; }
  [[nodiscard]] std::string const& key() const noexcept { return key_; }

  /// Nothing for a key that is absent or null.
  [[nodiscard]] std::optional<json_field> find(std::string const& key) const;
  /// As find, but a missing key reads as an empty object.
  [[nodiscard]] json_field section(std::string const& key) const;
  [[nodiscard]] json_field require(std::string const& key, std::string_view example) const;
  void allow_only(std::vector<std::string> const& keys) const;

  [[nodiscard]] std::vector<json_field> members() const;
  [[nodiscard]] std::vector<json_field> items() const;
  [[nodiscard]] std::string text() const;
  /// A list of texts, none of them empty.
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
  /// Finite and not negative. Like FastVideo, takes "0.05" for 0.05.
  [[nodiscard]] double amount() const;
  /// Like FastVideo, takes "yes" and "off" too.
  [[nodiscard]] bool flag() const;

  template <typename Enum, std::size_t Count>
  [[nodiscard]] Enum one_of(enum_names<Enum, Count> const& names) const {
    return static_cast<Enum>(index_among(names.all));
  }

  [[noreturn]] void fail(std::string_view problem) const;
  /// Fails with: is VALUE; write `expected`.
  [[noreturn]] void expected(std::string_view expected) const;

 private:
  [[nodiscard]] json_field child(json const& value, std::string const& key) const;
  void expect_object() const;
  [[nodiscard]] std::size_t index_among(std::span<std::string_view const> names) const;

  json const* value_;
  std::string file_;
  std::string path_;
  std::string key_;
};

/// The one wording of an error in a key of a file.
[[nodiscard]] std::string key_problem(std::string_view file, std::string_view key,
                                      std::string_view problem);

}  // namespace perflane
