#pragma once

#include <memory>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace perflane {

/// Keeps key order, which decides among `thresholds` blocks and keeps records readable.
using json = nlohmann::ordered_json;

/// A document that is cheap to copy, since its copies share it.
using shared_json = std::shared_ptr<json const>;

/// Values by name, in the order in which they were added. nlohmann's own type cannot be assigned.
template <typename Value>
struct ordered_map : nlohmann::ordered_map<std::string, Value> {
  using nlohmann::ordered_map<std::string, Value>::ordered_map;

  ordered_map() = default;
  ordered_map(ordered_map const&) = default;
  ordered_map(ordered_map&&) noexcept = default;
  ordered_map& operator=(ordered_map const& other) {
    if (this != &other) {
      *this = ordered_map(other);
    }
    return *this;
  }
  ordered_map& operator=(ordered_map&& other) noexcept {
    this->swap(other);
    return *this;
  }
  ~ordered_map() = default;
};

[[nodiscard]] inline json or_null(std::optional<double> const& value) {
  return value ? json(*value) : json{};
}

[[nodiscard]] inline json or_null(std::string const& text) {
  return text.empty() ? json{} : json(text);
}

}  // namespace perflane
