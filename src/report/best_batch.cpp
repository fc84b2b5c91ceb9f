#include "report/best_batch.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "record/readings.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::string_view batch_in_id = "-batch";

struct batch_result {
  record const* run = nullptr;
  std::int64_t batch = 0;
  double throughput = 0.0;
  std::string unit;
  double memory_gb = 0.0;  // 0 if it is not known

  [[nodiscard]] double per_gb() const { return throughput / memory_gb; }
};

void keep_peers_of_newest(std::vector<batch_result>& sweep) {
  auto const time_of = [](batch_result const& each) { return each.run->time; };
  auto const& newest = std::ranges::max(sweep, {}, time_of).run->identity.cohort;
  std::erase_if(sweep, [&](batch_result const& each) {
    auto const& own = each.run->identity.cohort;
    return own.benchmark_version != newest.benchmark_version ||
           own.hardware_profile_id != newest.hardware_profile_id;
  });
}

std::string sentence_on(std::string const& sweep, std::vector<batch_result> const& results) {
  auto const fastest = std::ranges::max(results, {}, &batch_result::throughput);
  auto words = fmt::format("Best batch of {}: {} for throughput ({})", sweep, fastest.batch,
                           format_quantity(fastest.throughput, fastest.unit));
  if (std::ranges::count(results, 0.0, &batch_result::memory_gb) == 0) {
    auto const leanest = std::ranges::max(results, {}, &batch_result::per_gb);
    words += fmt::format(", {} for throughput per GB ({} in {})", leanest.batch,
                         format_quantity(leanest.throughput, leanest.unit),
                         format_quantity(leanest.memory_gb, "GB"));
  }
  return words + '.';
}

}  // namespace

bool may_be_in_sweep(record_summary const& run) {
  return is_sound(run) && run.benchmark_id.find(batch_in_id) != std::string::npos;
}

std::vector<std::string> best_batches(std::span<record const> results) {
  std::map<std::pair<std::string, std::string>, std::vector<batch_result>> by_sweep_and_device;
  std::set<std::string> devices;
  for (auto const& run : results) {
    auto const& batch = run.identity.param("batch");
    auto const* const rate = run.measured.find("throughput");
    auto sweep = run.identity.benchmark_id;
    auto const suffix = fmt::format("{}{}", batch_in_id, batch.dump());
    auto const place = sweep.rfind(suffix);
    if (batch.is_number_integer() && place != std::string::npos && rate != nullptr && rate->value &&
        may_be_in_sweep(summarize(run))) {
      by_sweep_and_device[{sweep.erase(place, suffix.size()), run.identity.device()}].push_back(
          {&run, batch.get<std::int64_t>(), *rate->value, rate->spec.unit,
           peak_memory_bytes(run).value.value_or(0.0) * 1e-9});
      devices.insert(run.identity.device());
    }
  }
  std::vector<std::string> sentences;
  for (auto& [key, sweep] : by_sweep_and_device) {
    keep_peers_of_newest(sweep);
    if (sweep.size() > 1) {
      sentences.push_back(
          sentence_on(key.first + (devices.size() > 1 ? " on " + key.second : ""), sweep));
    }
  }
  return sentences;
}

}  // namespace perflane
