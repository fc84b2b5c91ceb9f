#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

#include "store/index.hpp"
#include "store/packed_parts.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

template <typename Value, typename Type>
concept is_a = std::is_same_v<std::remove_const_t<Value>, Type>;

template <typename Value>
concept is_container = requires(Value value) {
  value.begin();
};

template <typename Value>
concept is_pair = requires(Value value) {
  value.second;
};

template <typename Value>
concept is_map = requires {
  typename Value::mapped_type;
};

/// The one list of fields, for encoding and decoding. After a change here, raise `index_layout`.
template <typename Codec, typename Value>
void pass_fields(Codec& codec, Value& value) {
  if constexpr (is_a<Value, record_summary>) {
    codec.pass(value.file, value.benchmark_id, value.time, value.cohort, value.machine_id,
               value.status, value.status_name, value.kind, value.eligible, value.is_anchor,
               value.restarts_baseline, value.is_soak, value.lane, value.family, value.engine,
               value.gpu_type, value.run_source, value.commit, value.branch, value.pr_number);
    codec.pass(value.is_paired, value.is_seed, value.follows_update, value.was_labelled,
               value.had_slow_attempt, value.sequence, value.batch, value.batch_before,
               value.batch_size, value.config_id, value.tier, value.host_name, value.build_type,
               value.commit_is_dirty, value.commit_subject, value.repository_url, value.action,
               value.metrics);
  } else if constexpr (is_a<Value, cohort>) {
    codec.pass(value.workload_id, value.variant_id, value.benchmark_version,
               value.recipe_fingerprint, value.hardware_profile_id, value.software_profile_id);
  } else if constexpr (is_a<Value, baseline_action>) {
    codec.pass(value.kind, value.target, value.lane, value.until, value.reason,
               value.operator_name);
  } else if constexpr (is_a<Value, metric_summary>) {
    codec.pass(value.spec.name, value.spec.unit, value.spec.direction, value.spec.kind,
               value.spec.gated, value.value, value.baseline, value.limit, value.passed,
               value.share_of_peak);
  } else if constexpr (is_pair<Value>) {
    codec.pass(value.first, value.second);
  } else {
    Value::each_field(codec, value);
  }
}

/// Fields as they lie in memory. It is the quickest form, for what never leaves a store.
struct binary_form {
  void put(void const* value, std::size_t size) {
    written.append(static_cast<char const*>(value), size);
  }
  void put(std::string const& text) {
    auto const length = static_cast<std::uint32_t>(text.size());
    put(&length, sizeof length);
    written += text;
  }

  bool get(void* value, std::size_t size) {
    if (size > rest.size()) {
      return false;
    }
    std::memcpy(value, rest.data(), size);
    rest.remove_prefix(size);
    return true;
  }
  bool get(std::string& text) {
    std::uint32_t length = 0;
    if (!get(&length, sizeof length) || length > rest.size()) {
      return false;
    }
    text.resize(length);
    return get(text.data(), length);
  }
  [[nodiscard]] bool has_ended() const { return rest.empty(); }

  std::string written;
  std::string_view rest;
};

/// Fields as one JSON array of texts and whole numbers. Any other value goes by its bits.
struct text_form {
  void put(void const* value, std::size_t size) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, value, size);
    items.push_back(bits);
  }
  void put(std::string const& text) { items.push_back(text); }

  bool get(void* value, std::size_t size) {
    if (has_ended() || !items[next].is_number_unsigned()) {
      return false;
    }
    auto const bits = items[next++].get<std::uint64_t>();
    std::memcpy(value, &bits, size);
    return true;
  }
  bool get(std::string& text) {
    if (has_ended() || !items[next].is_string()) {
      return false;
    }
    items[next++].get_to(text);
    return true;
  }
  [[nodiscard]] bool has_ended() const { return !items.is_array() || next == items.size(); }

  json items = json::array();
  std::size_t next = 0;
};

template <typename Form>
class field_writer {
 public:
  template <typename... Fields>
  void pass(Fields const&... fields) {
    (put(fields), ...);
  }

  Form form;

 private:
  template <typename Value>
  void put(Value const& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      static_assert(sizeof value <= sizeof(std::uint64_t));
      form.put(&value, sizeof value);
    } else if constexpr (is_container<Value>) {
      put(static_cast<std::uint32_t>(value.size()));
      for (auto const& item : value) {
        put(item);
      }
    } else {
      pass_fields(*this, value);
    }
  }

  void put(std::optional<double> const& value) { pass(value.has_value(), value.value_or(0.0)); }
  void put(std::string const& text) { form.put(text); }
};

template <typename Form>
class field_reader {
 public:
  explicit field_reader(Form form) : form_{std::move(form)} {}

  template <typename... Fields>
  void pass(Fields&... fields) {
    (get(fields), ...);
  }

  [[nodiscard]] bool ended_well() const { return is_sound_ && form_.has_ended(); }

 private:
  template <typename Value>
  void get(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      is_sound_ = is_sound_ && form_.get(&value, sizeof value);
    } else if constexpr (is_container<Value>) {
      value.clear();
      std::uint32_t left = 0;
      for (get(left); left > 0 && is_sound_; --left) {
        get_item(value);
      }
    } else {
      pass_fields(*this, value);
    }
  }

  template <typename Container>
  void get_item(Container& items) {
    if constexpr (is_map<Container>) {
      typename Container::key_type key;
      get(key);
      get(items[key]);
    } else {
      typename Container::value_type item;
      get(item);
      items.insert(items.end(), std::move(item));
    }
  }

  void get(std::optional<double>& value) {
    bool is_there = false;
    double number = 0.0;
    pass(is_there, number);
    value = is_there ? std::optional{number} : std::nullopt;
  }

  void get(std::string& text) { is_sound_ = is_sound_ && form_.get(text); }

  Form form_;
  bool is_sound_ = true;
};

/// SQLite notices damage to its own structure, but not to the bytes of a value.
std::size_t checksum_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

template <typename Value>
std::string encode_with_checksum(Value const& value) {
  field_writer<binary_form> fields;
  fields.pass(value);
  field_writer<binary_form> head;
  head.pass(checksum_of(fields.form.written));
  return head.form.written + fields.form.written;
}

template <typename Value>
bool decode_with_checksum(std::string_view bytes, Value& value) {
  binary_form form{.rest = bytes};
  std::size_t checksum = 0;
  if (!form.get(&checksum, sizeof checksum) || checksum != checksum_of(form.rest)) {
    return false;
  }
  field_reader reader{std::move(form)};
  reader.pass(value);
  return reader.ended_well();
}

}  // namespace

std::string encode_summary(record_summary const& summary) { return encode_with_checksum(summary); }

bool decode_summary(std::string_view bytes, record_summary& summary) {
  return decode_with_checksum(bytes, summary);
}

std::string encode_checkpoint(checkpoint const& point) { return encode_with_checksum(point); }

bool decode_checkpoint(std::string_view bytes, checkpoint& point) {
  return decode_with_checksum(bytes, point);
}

std::string encode_packed_part(packed_part const& part) { return encode_with_checksum(part); }

bool decode_packed_part(std::string_view bytes, packed_part& part) {
  return decode_with_checksum(bytes, part);
}

std::string checkpoint_to_text(checkpoint const& point) {
  field_writer<text_form> fields;
  fields.pass(point);
  return trimmed(json_line(fields.form.items));
}

bool checkpoint_from_text(std::string_view text, checkpoint& point) {
  field_reader reader{text_form{.items = json::parse(text, nullptr, false)}};
  reader.pass(point);
  return reader.ended_well();
}

}  // namespace perflane
