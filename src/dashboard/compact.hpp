#pragma once

// Helpers that keep the page's data small.

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "support/clock.hpp"
#include "support/json.hpp"

namespace perflane::dashboard {

/// Rounds to six significant digits, but keeps a whole number as it is. Null if there is no value.
[[nodiscard]] json short_number(std::optional<double> value);

/// Seconds since 1970; null for a record without a time.
[[nodiscard]] json page_time(instant time);

using column_view = std::span<std::optional<double> const>;

/// A Curve of web/types.js: `ys` against `xs`, or if that is empty against the count from 1. A long
/// one keeps the lowest and highest of each stretch, so no spike is lost. Null if `ys` has no
/// value.
[[nodiscard]] json thinned_curve(column_view xs, column_view ys);

/// Adds `item`, and lets the oldest go if there are then more than `most`.
template <typename Item>
void keep_latest(std::deque<Item>& items, Item item, std::size_t most) {
  items.push_back(std::move(item));
  if (items.size() > most) {
    items.pop_front();
  }
}

/// Numbers distinct values in the order in which they are first seen.
template <typename Value>
class numbering {
 public:
  std::size_t number_of(Value const& value) {
    auto const [place, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) {
      values_.push_back(value);
    }
    return place->second;
  }

  [[nodiscard]] std::vector<Value> const& values() const noexcept { return values_; }

 private:
  std::map<Value, std::size_t> numbers_;
  std::vector<Value> values_;
};

}  // namespace perflane::dashboard
