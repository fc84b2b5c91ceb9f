#include "models/weights/model_file.hpp"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace perflane::models {
namespace {

bool is_count(double value, std::int64_t max) {
  return value >= 1 && value <= static_cast<double>(max) && value == std::floor(value);
}

}  // namespace

model_file::model_file(std::filesystem::path const& file) : name_{file.string()} {
  std::ifstream text{file};
  if (!text) {
    throw std::runtime_error{name_ + " is missing or cannot be read"};
  }
  // Deep nesting would overflow the stack when a value is printed.
  auto const shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth < 16; };
  try {
    document_ =
        std::make_shared<nlohmann::json const>(nlohmann::json::parse(text, shallow, true, true));
  } catch (nlohmann::json::exception const& error) {
    throw std::runtime_error{fmt::format("{} is not JSON in UTF-8: {:.200}", name_, error.what())};
  }
  if (!document_->is_object()) {
    throw std::runtime_error{name_ + " is not a JSON object"};
  }
}

void model_file::reject(std::string const& key, std::string const& expected) const {
  throw std::runtime_error{
      fmt::format("{}: \"{}\" is {:.100}, where {} is needed", name_, key,
                  document_->contains(key) ? document_->at(key).dump() : "missing", expected)};
}

template <typename T>
T model_file::read(std::string const& key, std::string const& expected) const {
  try {
    return document_->at(key).get<T>();
  } catch (nlohmann::json::exception const&) {
    reject(key, expected);
  }
}

std::int64_t model_file::count(std::string const& key, std::int64_t max) const {
  auto const expected = fmt::format("a whole number from 1 to {}", max);
  auto const value = read<double>(key, expected);
  if (!is_count(value, max)) {
    reject(key, expected);
  }
  return static_cast<std::int64_t>(value);
}

float model_file::number(std::string const& key) const { return read<float>(key, "a number"); }

std::vector<float> model_file::numbers(std::string const& key, std::size_t length) const {
  auto const expected = fmt::format("a list of {} numbers", length);
  auto values = read<std::vector<float>>(key, expected);
  if (values.size() != length) {
    reject(key, expected);
  }
  return values;
}

std::vector<std::int64_t> model_file::counts(std::string const& key, std::int64_t max) const {
  auto const expected = fmt::format("a list of whole numbers from 1 to {}", max);
  auto const values = read<std::vector<double>>(key, expected);
  if (values.empty() ||
      !std::ranges::all_of(values, [&](double value) { return is_count(value, max); })) {
    reject(key, expected);
  }
  return {values.begin(), values.end()};
}

std::vector<bool> model_file::flags(std::string const& key, std::size_t length) const {
  auto const expected = fmt::format("a list of {} times true or false", length);
  auto values = read<std::vector<bool>>(key, expected);
  if (values.size() != length) {
    reject(key, expected);
  }
  return values;
}

std::map<std::string, std::string> model_file::text_map(std::string const& key) const {
  return read<std::map<std::string, std::string>>(key, "an object of texts");
}

void model_file::allow_only(std::string const& key, char const* supported) const {
  auto const value = document_->value(key, nlohmann::json{});
  if (!value.is_null() && value != nlohmann::json::parse(supported)) {
    reject(key, supported);
  }
}

}  // namespace perflane::models
