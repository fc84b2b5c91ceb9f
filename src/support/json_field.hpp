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

/// A view of one value in a JSON document that knows its own place. Its checked readers throw
/// input_error as `FILE: "key.path" problem; remedy`.
class json_field {
 public:
  explicit json_field(json const& document) : json_field{document, "JSON"} {}
  json_field(json const& document, std::string file);

  [[nodiscard]] json const& value() const noexcept { return *value_; }
  [[nodiscard]] std::string const& key() const noexcept { return key_; }

  /// The member under `key`; nothing if it is absent or null.
  [[nodiscard]] std::optional<json_field> find(std::string const& key) const;
  /// The object under `key`; an empty one if it is absent or null.
  [[nodiscard]] json_field section(std::string const& key) const;
  [[nodiscard]] json_field require(std::string const& key, std::string_view example) const;
  void allow_only(std::vector<std::string> const& keys) const;

  [[nodiscard]] std::vector<json_field> members() const;
  [[nodiscard]] std::vector<json_field> items() const;
  [[nodiscard]] std::string text() const;
  /// A list of texts, none of them empty.
  [[nodiscard]] std::vector<std::string> texts() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
  /// A number that is finite and not negative. Like FastVideo, takes "0.05" for 0.05.
  [[nodiscard]] double amount() const;
  /// True or false. Like FastVideo, takes "yes" and "off" too.
  [[nodiscard]] bool flag() const;

  template <typename Enum, std::size_t Count>
  [[nodiscard]] Enum one_of(enum_names<Enum, Count> const& names) const {
    return static_cast<Enum>(index_among(names.all));
  }

  // For what is optional in another tool's file. These never throw: a value that is absent or of
  // another type reads as nothing.

  /// The member under `key`, whose value is null if there is none.
  [[nodiscard]] json_field operator[](std::string_view key) const;
  /// A finite number.
  [[nodiscard]] std::optional<double> as_number() const;
  [[nodiscard]] std::string as_text() const;
  /// A text as it is, and any other value but null as JSON spells it. Ids come both ways.
  [[nodiscard]] std::string spelled() const;

  [[noreturn]] void fail(std::string_view problem) const;
  /// Fails with: is VALUE; write `expected`.
  [[noreturn]] void expected(std::string_view expected) const;

 private:
  [[nodiscard]] json_field child(json const& value, std::string const& key) const;
  void expect_object() const;
  [[nodiscard]] std::size_t index_among(std::span<std::string_view const> names) const;

  json const* value_;
  std::shared_ptr<std::string const> file_;
  std::string path_;
  std::string key_;
};

/// The one wording of an error in a key of a file.
[[nodiscard]] std::string key_problem(std::string_view file, std::string_view key,
                                      std::string_view problem);

}  // namespace perflane
