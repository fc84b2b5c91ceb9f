#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

#include "store/index.hpp"

namespace perflane {
namespace {

/// The one list of fields, for encoding and decoding. After a change here, raise `index_layout`.
template <typename Codec, typename Summary>
void each_summary_field(Codec& codec, Summary& run) {
  auto& ids = run.cohort;
  codec.pass(run.file, run.benchmark_id, run.time, ids.workload_id, ids.variant_id,
             ids.benchmark_version, ids.recipe_fingerprint, ids.hardware_profile_id,
             ids.software_profile_id, run.machine_id, run.status, run.status_name, run.kind,
             run.eligible, run.is_anchor, run.restarts_baseline, run.is_soak, run.lane, run.family,
             run.engine, run.gpu_type, run.run_source, run.commit, run.branch, run.pr_number);
  codec.pass(run.is_paired, run.is_seed, run.follows_update, run.was_labelled, run.had_slow_attempt,
             run.sequence, run.batch, run.batch_before, run.batch_size, run.config_id, run.tier,
             run.host_name, run.build_type, run.commit_is_dirty, run.commit_subject,
             run.repository_url);
  auto& action = run.action;
  codec.pass(action.kind, action.target, action.lane, action.until, action.reason,
             action.operator_name);
  codec.pass_length(run.metrics);
  for (auto& metric : run.metrics) {
    codec.pass(metric.spec.name, metric.spec.unit, metric.spec.direction, metric.spec.kind,
               metric.spec.gated, metric.value, metric.baseline, metric.limit, metric.passed,
               metric.share_of_peak);
  }
}

class summary_writer {
 public:
  template <typename... Fields>
  void pass(Fields const&... fields) {
    (put(fields), ...);
  }

  template <typename Sequence>
  void pass_length(Sequence const& items) {
    put(static_cast<std::uint32_t>(items.size()));
  }

  [[nodiscard]] std::string const& bytes() const noexcept { return bytes_; }

 private:
  template <typename Plain>
  void put(Plain const& value) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    bytes_.append(static_cast<char const*>(static_cast<void const*>(&value)), sizeof value);
  }

  void put(std::optional<double> const& value) { pass(value.has_value(), value.value_or(0.0)); }

  void put(std::string const& text) {
    pass_length(text);
    bytes_ += text;
  }

  std::string bytes_;
};

class summary_reader {
 public:
  explicit summary_reader(std::string_view bytes) : rest_{bytes} {}

  template <typename... Fields>
  void pass(Fields&... fields) {
    (get(fields), ...);
  }

  template <typename Sequence>
  void pass_length(Sequence& items) {
    std::uint32_t length = 0;
    get(length);
    items.resize(std::min<std::size_t>(length, rest_.size()));
  }

  [[nodiscard]] std::string_view rest() const noexcept { return rest_; }
  [[nodiscard]] bool ended_well() const noexcept { return rest_.empty() && !ran_out_; }

 private:
  void take(void* target, std::size_t count) {
    ran_out_ = ran_out_ || count > rest_.size();
    if (!ran_out_) {
      std::memcpy(target, rest_.data(), count);
      rest_.remove_prefix(count);
    }
  }

  template <typename Plain>
  void get(Plain& value) {
    take(&value, sizeof value);
  }

  void get(std::optional<double>& value) {
    bool is_there = false;
    double number = 0.0;
    pass(is_there, number);
    value = is_there ? std::optional{number} : std::nullopt;
  }

  void get(std::string& text) {
    pass_length(text);
    take(text.data(), text.size());
  }

  std::string_view rest_;
  bool ran_out_ = false;
};

/// SQLite notices damage to its own structure, but not to the bytes of a value.
std::size_t checksum_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

}  // namespace

std::string encode_summary(record_summary const& summary) {
  summary_writer fields;
  each_summary_field(fields, summary);
  summary_writer head;
  head.pass(checksum_of(fields.bytes()));
  return head.bytes() + fields.bytes();
}

bool decode_summary(std::string_view bytes, record_summary& summary) {
  summary_reader reader{bytes};
  std::size_t checksum = 0;
  reader.pass(checksum);
  if (checksum != checksum_of(reader.rest())) {
    return false;
  }
  each_summary_field(reader, summary);
  return reader.ended_well();
}

}  // namespace perflane
