#include "models/weights/model_config.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"

namespace perflane::models {

model_config::model_config(std::filesystem::path const& file)
    : name_{file.string()},
      document_{std::make_shared<json const>(read_json(file, json_source::generated))} {}

model_config::model_config(std::string name, std::string_view text)
    : name_{std::move(name)}, document_{std::make_shared<json const>(json::parse(text))} {}

model_config model_config::with_defaults(std::string const& section,
                                         std::string_view defaults) const {
  auto values = json::parse(defaults);
  for (auto const& member : root().require(section, "{}").members()) {
    if (!member.value().is_null()) {
      values[member.key()] = member.value();
    }
  }
  auto document = *document_;
  document[section] = std::move(values);
  auto completed = *this;
  completed.document_ = std::make_shared<json const>(std::move(document));
  return completed;
}

void reject(json_field const& config, std::string const& key, std::string_view expected) {
  config.require(key, fmt::format("<{}>", expected)).expected(expected);
}

void allow_only_value(json_field const& config, std::string const& key,
                      std::string_view supported) {
  if (auto const field = config.find(key); field && field->value() != json::parse(supported)) {
    field->expected(fmt::format("{}, since nothing else is implemented", supported));
  }
}

std::int64_t read_size(json_field const& config, std::string const& key, std::int64_t max) {
  auto const field = config.require(key, "<a whole number>");
  // A script that computes a size writes it as 64.0.
  auto const size = field.as_number().value_or(0);
  bool const is_whole = size >= 1 && size <= static_cast<double>(max) && size == std::floor(size);
  return is_whole ? static_cast<std::int64_t>(size) : field.integer(1, max);
}

std::string read_choice(json_field const& config, std::string const& key,
                        std::vector<std::string_view> const& supported) {
  auto const field = config.find(key);
  if (!field || std::ranges::find(supported, field->text()) == supported.end()) {
    reject(config, key, fmt::format("one of \"{}\"", fmt::join(supported, "\", \"")));
  }
  return field->text();
}

double read_positive(json_field const& config, std::string const& key) {
  auto const value = as_number(config.require(key, "<a number above 0>"));
  if (value < std::numeric_limits<float>::min()) {
    reject(config, key, "a number above 0");
  }
  return value;
}

float read_epsilon(json_field const& config, std::string const& key) {
  auto const value = read_positive(config, key);
  if (value >= 1) {
    reject(config, key, "a number below 1, such as 1e-6");
  }
  return static_cast<float>(value);
}

bool read_bool(json_field const& config, std::string const& key, bool fallback) {
  auto const field = config.find(key);
  return field ? as_bool(*field) : fallback;
}

std::vector<json_field> read_list(json_field const& config, std::string const& key,
                                  std::size_t length) {
  auto const field = config.find(key);
  if (!field || field->items().size() != length) {
    reject(config, key, fmt::format("a list of {} values", length));
  }
  return field->items();
}

bool as_bool(json_field const& field) {
  if (!field.value().is_boolean()) {
    field.expected("true or false");
  }
  return field.flag();
}

double as_number(json_field const& field) {
  double const value = field.value().is_number() ? field.value().get<double>() : NAN;
  if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
    field.expected("a number within the range of FP32");
  }
  return value;
}

}  // namespace perflane::models
