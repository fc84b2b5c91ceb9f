#pragma once

// Ties a struct to a JSON object with one list of its fields, which serves to read and to write it:
//
//     void map_fields(json_mapper& io, fleet_node& place) {
//       io.required("run", place.run);
//       io.field("node", place.node, if_empty::omit);
//     }
//
//     auto const document = as_json(place);
//     auto const again = read_as<fleet_node>({document, "answer.json"});
//
// A member may be a bool, a number, a text, JSON, such a struct, or an optional, a vector or a map
// of these. map_fields is found by its argument, so it must not be in an unnamed namespace unless
// its struct is.

#include <limits>
#include <type_traits>

#include "support/error.hpp"
#include "support/json_field.hpp"

namespace perflane {

/// What reading does with a value of the wrong type.
enum class strictness {
  strict,     ///< Throws input_error that names the file and the key.
  forgiving,  ///< Takes it for absent, as suits a stored file that any tool may have written.
};

/// How a member is written while it has no value, is false, or is an empty text, list or map.
enum class if_empty { keep, null, omit };

template <typename Value>
[[nodiscard]] json as_json(Value const& value);

template <typename Value>
[[nodiscard]] Value read_as(json_field const& field, strictness mode = strictness::strict);

/// Reads the members of one JSON object into a struct, or writes them from it.
class json_mapper {
 public:
  /// A mapper that writes to `target`.
  explicit json_mapper(json& target) : target_{&target} {}
  /// A mapper that reads from `source`. A key that is absent or null leaves its member as it is.
  json_mapper(json_field source, strictness mode) : source_{std::move(source)}, mode_{mode} {}

  [[nodiscard]] bool is_reading() const noexcept { return target_ == nullptr; }

  template <typename Value>
  void field(std::string const& key, Value& member, if_empty rule = if_empty::keep) {
    if (is_reading()) {
      read(key, [&](json_field const& found) { member = read_as<Value>(found, mode_); });
    } else if (rule == if_empty::keep || !is_empty(member)) {
      (*target_)[key] = as_json(member);
    } else if (rule == if_empty::null) {
      (*target_)[key] = nullptr;
    }
  }

  /// An enumeration, spelled by `names`. It is empty while it has its first value.
  template <typename Enum, std::size_t Count>
  void field(std::string const& key, Enum& member, enum_names<Enum, Count> const& names,
             if_empty rule = if_empty::keep) {
    if (is_reading()) {
      read(key, [&](json_field const& found) { member = found.one_of(names); });
    } else {
      std::string name{rule == if_empty::keep || member != Enum{} ? names[member] : ""};
      field(key, name, rule);
    }
  }

  /// A member without which the whole struct cannot be read, however forgiving the mode.
  template <typename Value>
  void required(std::string const& key, Value& member) {
    if (is_reading()) {
      member = read_as<Value>(source_->require(key, as_json(member).dump()), mode_);
    } else {
      field(key, member);
    }
  }

  /// A text that a file may also hold as a number, such as an id.
  void spelled(std::string const& key, std::string& member, if_empty rule = if_empty::keep) {
    if (is_reading()) {
      member = (*source_)[key].spelled();
    } else {
      field(key, member, rule);
    }
  }

  /// A value that follows from other members, and so is only written.
  template <typename Value>
  void derived(std::string const& key, Value const& value) {
    if (!is_reading()) {
      (*target_)[key] = as_json(value);
    }
  }

  /// A nested object whose members belong to the same struct. `map_inner` takes its mapper.
  template <typename MapInner>
  void object(std::string const& key, MapInner const& map_inner) {
    if (is_reading()) {
      read(key, [&](json_field const& /*found*/) {
        json_mapper inner{source_->section(key), mode_};
        map_inner(inner);
      });
    } else {
      json_mapper inner{(*target_)[key] = json::object()};
      map_inner(inner);
    }
  }

  /// Calls `read_value`. In the forgiving mode, its input_error only ends the call.
  template <typename Read>
  static void attempt(strictness mode, Read const& read_value) {
    try {
      read_value();
    } catch (input_error const&) {
      if (mode == strictness::strict) {
        throw;
      }
    }
  }

 private:
  template <typename Read>
  void read(std::string const& key, Read const& read_value) const {
    if (auto const found = source_->find(key)) {
      attempt(mode_, [&] { read_value(*found); });
    }
  }

  template <typename Value>
  static bool is_empty(Value const& value) {
    if constexpr (std::is_same_v<Value, json>) {
      return value.is_null();
    } else if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (std::is_constructible_v<bool, Value>) {
      return !static_cast<bool>(value);
    } else {
      return false;
    }
  }

  json* target_ = nullptr;
  std::optional<json_field> source_;
  strictness mode_ = strictness::strict;
};

template <typename Value>
concept json_scalar = std::is_arithmetic_v<Value> || std::is_same_v<Value, json> ||
    std::is_convertible_v<Value const&, std::string_view>;

template <typename Value>
json as_json(Value const& value) {
  if constexpr (json_scalar<Value>) {
    return json(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? as_json(*value) : json{};
  } else if constexpr (requires { typename Value::mapped_type; }) {
    auto object = json::object();
    for (auto const& [key, member] : value) {
      object[key] = as_json(member);
    }
    return object;
  } else if constexpr (requires { value.begin(); }) {
    auto list = json::array();
    for (auto const& item : value) {
      list.push_back(as_json(item));
    }
    return list;
  } else {
    auto object = json::object();
    json_mapper writer{object};
    map_fields(writer, const_cast<Value&>(value));  // A writer changes no member.
    return object;
  }
}

template <json_scalar Value>
Value read_scalar(json_field const& field) {
  if constexpr (std::is_same_v<Value, json>) {
    return field.value();
  } else if constexpr (std::is_same_v<Value, bool>) {
    return field.flag();
  } else if constexpr (std::is_integral_v<Value>) {
    constexpr auto most = std::min<std::uint64_t>(std::numeric_limits<Value>::max(), INT64_MAX);
    return static_cast<Value>(field.integer(std::numeric_limits<Value>::min(), most));
  } else if constexpr (std::is_floating_point_v<Value>) {
    auto const number = field.as_number();
    return number ? *number : field.amount();
  } else {
    return field.text();
  }
}

/// In the forgiving mode a list or a map leaves out the items that cannot be read, unless they are
/// optional: those keep their places, with no value.
template <typename Value>
Value read_as(json_field const& field, strictness mode) {
  Value value{};
  if constexpr (json_scalar<Value>) {
    value = read_scalar<Value>(field);
  } else if constexpr (requires { value.has_value(); }) {
    if (!field.value().is_null()) {
      json_mapper::attempt(mode, [&] { value = read_as<typename Value::value_type>(field, mode); });
    }
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (auto const& member : field.members()) {
      json_mapper::attempt(mode, [&] {
        value.emplace(member.key(), read_as<typename Value::mapped_type>(member, mode));
      });
    }
  } else if constexpr (requires { value.begin(); }) {
    for (auto const& item : field.items()) {
      json_mapper::attempt(
          mode, [&] { value.push_back(read_as<typename Value::value_type>(item, mode)); });
    }
  } else {
    if (!field.value().is_object()) {
      field.expected("an object, in { }");
    }
    json_mapper reader{field, mode};
    map_fields(reader, value);
  }
  return value;
}

}  // namespace perflane
