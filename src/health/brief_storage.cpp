#include "health/brief_storage.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

#include "support/json_field.hpp"

namespace perflane {
namespace {

constexpr double trial_bytes = 16 << 20U;
/// The share of the remaining time that the larger file is sized to. A drive may slow down once
/// its cache or its burst allowance is spent.
constexpr double planned_share = 0.6;

brief_measurement measure_file(config storage, double bytes, double limit_s,
                               std::function<measurement(config const&)> const& measure_once) {
  auto document = *storage.document;
  document["params"]["bytes"] = static_cast<std::int64_t>(bytes);
  storage.document = std::make_shared<json const>(std::move(document));
  storage.warmups = 0;
  storage.samples = 1;
  storage.timeout_s = limit_s;
  auto measured = measure_once(storage);
  bool const was_stopped = measured.failure && measured.wall_s >= limit_s;
  return {std::move(measured), bytes, was_stopped};
}

}  // namespace

range_check brief_measurement::remark() const {
  if (ran_out_of_time) {
    return {.name = "time_s",
            .value = measured.wall_s,
            .unit = "s",
            .below = brief_storage_s,
            .source = "the drive was too slow or too busy to be measured in that time",
            .if_outside = range_state::warning};
  }
  return {.name = "file_bytes",
          .value = file_bytes,
          .unit = "B",
          .source = "sized to the time; `perflane health storage` uses the configs' sizes"};
}

bool can_be_brief(config const& storage) {
  return storage.workload_id == "storage-io" &&
         json_field{*storage.document}["params"]["bytes"].as_number();
}

brief_measurement measure_briefly(config const& storage,
                                  std::function<measurement(config const&)> const& measure_once) {
  auto const param = [&](char const* key) {
    return json_field{*storage.document}["params"][key].as_number().value_or(0.0);
  };
  double const small_bytes = std::min(param("bytes"), std::max(trial_bytes, param("block_bytes")));
  auto trial = measure_file(storage, small_bytes, brief_storage_s, measure_once);
  if (trial.measured.is_broken()) {
    return trial;
  }
  // The trial's time includes fixed costs, so scaling all of it errs towards a small file.
  double const left_s = brief_storage_s - trial.measured.wall_s;
  double const times = std::floor(planned_share * left_s / trial.measured.wall_s);
  double const bytes = std::min(param("bytes"), times * small_bytes);
  if (bytes <= small_bytes) {
    return trial;
  }
  auto larger = measure_file(storage, bytes, left_s, measure_once);
  return larger.ran_out_of_time ? std::move(trial) : std::move(larger);
}

}  // namespace perflane
