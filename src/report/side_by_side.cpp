#include "report/side_by_side.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The keys of a platform's work, by benchmark id.
auto keys_in_order(platform const& own) {
  std::multimap<std::string, std::string, natural_order> keys;
  for (auto const& [key, work] : own.work) {
    keys.emplace(work.benchmark_id, key);
  }
  return keys;
}

/// The metrics of one piece of `a`'s work that `b` has too, in the same unit.
std::vector<metric_pair> pairs_of(std::string const& key, platform const& a, platform const& b) {
  if (b.work.count(key) == 0) {
    return {};
  }
  auto const side = [&](platform const& own, metric_rates const& rates) {
    auto const& price = own.hourly_price;
    return pair_side{own.work.at(key), rates,
                     price ? std::optional{rates.per_hour / *price} : std::nullopt};
  };
  std::vector<metric_pair> pairs;
  auto const& others = b.work.at(key).metrics;
  for (auto const& [name, rates] : a.work.at(key).metrics) {
    if (auto const other = others.find(name);
        other != others.end() && other->second.unit == rates.unit) {
      pairs.push_back({name, side(a, rates), side(b, other->second)});
    }
  }
  return pairs;
}

std::string why_unpaired(std::string const& key, work_figures const& work, platform const& other) {
  auto const& ours = work.cohort;
  if (other.work.count(key) > 0) {
    return fmt::format("{} has none of its metrics", other.name);
  }
  if (ours.recipe_fingerprint.empty()) {
    return "its record has no recipe, so nothing is known to be the same work";
  }
  auto reason = fmt::format("no sound result on {}", other.name);
  for (auto const& [other_key, candidate] : other.work) {
    auto const& theirs = candidate.cohort;
    if (theirs.recipe_fingerprint == ours.recipe_fingerprint && candidate.engine != work.engine) {
      return fmt::format("{} ran this recipe with another engine, {}", other.name,
                         candidate.engine);
    }
    if (candidate.benchmark_id == work.benchmark_id ||
        (theirs.workload_id == ours.workload_id && theirs.variant_id == ours.variant_id)) {
      reason = theirs.benchmark_version == ours.benchmark_version
                   ? fmt::format("{} ran another recipe", other.name)
                   : fmt::format("{} ran version {}, and this is version {}", other.name,
                                 theirs.benchmark_version, ours.benchmark_version);
    }
  }
  return reason;
}

void add_unpaired(std::vector<unpaired_work>& list, platform const& own, platform const& other) {
  for (auto const& [id, key] : keys_in_order(own)) {
    if (pairs_of(key, own, other).empty()) {
      list.push_back({own.name, own.work.at(key), why_unpaired(key, own.work.at(key), other)});
    }
  }
}

}  // namespace

platform_comparison side_by_side(platform const& a, platform const& b) {
  platform_comparison made{.a = a, .b = b, .notes = a.notes};
  std::vector<double> log_speedups;  // One for each piece of work, however many its metrics.
  for (auto const& [id, key] : keys_in_order(a)) {
    std::vector<double> logs;
    for (auto const& pair : pairs_of(key, a, b)) {
      logs.push_back(std::log(pair.speedup()));
      made.pairs.push_back(pair);
    }
    if (!logs.empty()) {
      log_speedups.push_back(mean(logs));
    }
  }
  if (!log_speedups.empty()) {
    made.speedup = std::exp(mean(log_speedups));
  }
  add_unpaired(made.unpaired, a, b);
  add_unpaired(made.unpaired, b, a);
  std::ranges::copy_if(b.notes, std::back_inserter(made.notes),
                       [&](auto const& note) { return std::ranges::count(a.notes, note) == 0; });
  return made;
}

void map_fields(json_mapper& io, pair_side& side) {
  map_work_facts(io, side.work);
  io.field("driver", side.work.driver, if_empty::omit);
  map_fields(io, side.rates);
  io.field("per_dollar", side.per_dollar);
}

void map_fields(json_mapper& io, metric_pair& pair) {
  io.derived("benchmark_id", pair.a.work.benchmark_id);
  io.derived("metric", pair.metric);
  io.derived("speedup", pair.speedup());
  io.derived("a", pair.a);
  io.derived("b", pair.b);
}

void map_fields(json_mapper& io, unpaired_work& lone) {
  io.derived("platform", lone.platform);
  io.derived("benchmark_id", lone.work.benchmark_id);
  io.derived("engine", lone.work.engine);
  io.derived("recipe_fingerprint", lone.work.cohort.recipe_fingerprint);
  io.derived("reason", lone.reason);
}

void map_fields(json_mapper& io, platform_comparison& compared) {
  auto const heading = [&](std::string const& key, platform const& side) {
    io.object(key, [&](json_mapper& inner) {
      inner.derived("name", side.name);
      inner.derived("devices", side.devices);
      inner.derived("hourly_price", side.hourly_price);
    });
  };
  heading("a", compared.a);
  heading("b", compared.b);
  io.derived("speedup", compared.speedup);
  io.derived("pairs", compared.pairs);
  io.derived("unpaired", compared.unpaired);
  io.derived("notes", compared.notes);
}

}  // namespace perflane
