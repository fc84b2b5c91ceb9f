#include "report/best_batch.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "record/readings.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

struct batch_result {
  std::int64_t batch = 0;
  double throughput = 0.0;
  std::string unit;
  double memory_gb = 0.0;  // 0 if it is not known

  [[nodiscard]] double per_gb() const { return throughput / memory_gb; }
};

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

std::vector<std::string> best_batches(std::span<record const> results) {
  std::map<std::pair<std::string, std::string>, std::vector<batch_result>> by_sweep_and_device;
  std::set<std::string> devices;
  for (auto const& run : results) {
    auto const& batch = run.identity.param("batch");
    auto const* const rate = run.measured.find("throughput");
    auto sweep = run.identity.benchmark_id;
    auto const suffix = "-batch" + batch.dump();
    auto const place = sweep.rfind(suffix);
    if (batch.is_number_integer() && place != std::string::npos && rate != nullptr && rate->value) {
      by_sweep_and_device[{sweep.erase(place, suffix.size()), run.identity.device()}].push_back(
          {batch.get<std::int64_t>(), *rate->value, rate->spec.unit,
           peak_memory_bytes(run).value.value_or(0.0) * 1e-9});
      devices.insert(run.identity.device());
    }
  }
  std::vector<std::string> sentences;
  for (auto const& [key, sweep] : by_sweep_and_device) {
    if (sweep.size() > 1) {
      sentences.push_back(
          sentence_on(key.first + (devices.size() > 1 ? " on " + key.second : ""), sweep));
    }
  }
  return sentences;
}

}  // namespace perflane
