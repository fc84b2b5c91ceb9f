#include "support/json_field.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {

std::string key_problem(std::string_view file, std::string_view key, std::string_view problem) {
  return fmt::format("{}: \"{:.200}\" {}", file, key, problem);
}

json_field::json_field(json const& document, std::string file)
    : value_{&document}, file_{std::make_shared<std::string const>(std::move(file))} {}

json_field json_field::child(json const& value, std::string const& key) const {
  auto field = *this;
  field.value_ = &value;
  field.key_ = key;
  field.path_ = path_.empty() || value_->is_array() ? path_ + key : path_ + '.' + key;
  return field;
}

void json_field::expect_object() const {
  if (!value_->is_object()) {
    expected("an object, in { }");
  }
}

std::optional<json_field> json_field::find(std::string const& key) const {
  expect_object();
  auto const found = value_->find(key);
  if (found == value_->end() || found->is_null()) {
    return std::nullopt;
  }
  return child(*found, key);
}

json_field json_field::section(std::string const& key) const {
  static json const empty = json::object();
  auto field = find(key).value_or(child(empty, key));
  field.expect_object();
  return field;
}

json_field json_field::require(std::string const& key, std::string_view example) const {
  if (auto field = find(key)) {
    return *field;
  }
  child(*value_, key).fail(fmt::format("is missing; add it, as in \"{}\": {}", key, example));
}

void json_field::allow_only(std::vector<std::string> const& keys) const {
  for (auto const& member : members()) {
    if (std::ranges::find(keys, member.key()) == keys.end()) {
      member.fail("is not a known key; " + suggest(member.key(), keys));
    }
  }
}

std::vector<json_field> json_field::members() const {
  expect_object();
  std::vector<json_field> fields;
  for (auto const& member : value_->items()) {
    fields.push_back(child(member.value(), member.key()));
  }
  return fields;
}

std::vector<json_field> json_field::items() const {
  if (!value_->is_array()) {
    expected("a list, in [ ]");
  }
  std::vector<json_field> fields;
  fields.reserve(value_->size());
  for (auto const& item : *value_) {
    fields.push_back(child(item, fmt::format("[{}]", fields.size())));
  }
  return fields;
}

std::string json_field::text() const {
  if (!value_->is_string()) {
    expected("text in double quotes");
  }
  return value_->get<std::string>();
}

std::vector<std::string> json_field::texts() const {
  std::vector<std::string> list;
  for (auto const& item : items()) {
    if (list.emplace_back(item.text()).empty()) {
      item.fail("is empty; fill it in or remove it");
    }
  }
  return list;
}

std::int64_t json_field::integer(std::int64_t min, std::int64_t max) const {
  bool const whole =
      value_->is_number_integer() &&
      !(value_->is_number_unsigned() && std::cmp_greater(value_->get<std::uint64_t>(), max));
  if (!whole || value_->get<std::int64_t>() < min || value_->get<std::int64_t>() > max) {
    expected(fmt::format("a whole number from {} to {}", min, max));
  }
  return value_->get<std::int64_t>();
}

double json_field::amount() const {
  std::optional<double> number;
  if (value_->is_number()) {
    number = value_->get<double>();
  } else if (value_->is_string()) {
    number = parse_number(text());
  }
  if (!number || !std::isfinite(*number) || *number < 0) {
    expected("a number of 0 or more, with a decimal point and no unit");
  }
  return *number;
}

bool json_field::flag() const {
  auto const state = value_->is_number()
                         ? std::nullopt
                         : parse_switch(value_->is_string() ? text() : value_->dump());
  if (!state) {
    expected("true or false");
  }
  return *state;
}

json_field json_field::operator[](std::string_view key) const {
  static json const absent;
  auto const found = value_->find(key);
  return child(found == value_->end() ? absent : *found, std::string{key});
}

std::optional<double> json_field::as_number() const {
  bool const is_finite = value_->is_number() && std::isfinite(value_->get<double>());
  return is_finite ? std::optional{value_->get<double>()} : std::nullopt;
}

std::string json_field::as_text() const { return value_->is_string() ? text() : std::string{}; }

std::string json_field::spelled() const {
  return value_->is_string() || value_->is_null() ? as_text() : value_->dump();
}

void json_field::fail(std::string_view problem) const {
  throw input_error{path_.empty() ? fmt::format("{}: {}", *file_, problem)
                                  : key_problem(*file_, path_, problem)};
}

std::size_t json_field::index_among(std::span<std::string_view const> names) const {
  auto const found = std::ranges::find(names, text());
  if (found == names.end()) {
    expected(fmt::format("one of {}", fmt::join(names, ", ")));
  }
  return static_cast<std::size_t>(found - names.begin());
}

void json_field::expected(std::string_view expected) const {
  // JSON would spell NaN as null.
  bool const is_non_finite = value_->is_number() && !std::isfinite(value_->get<double>());
  fail(fmt::format("is {:.80}; write {}",
                   is_non_finite ? fmt::format("{}", value_->get<double>()) : value_->dump(),
                   expected));
}

}  // namespace perflane
