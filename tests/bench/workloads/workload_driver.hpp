#pragma once

// Drives a registered workload as the worker does.

#include <algorithm>
#include <stdexcept>
#include <string>
#include <variant>

#include <perflane/workload.hpp>

#include "fixtures/check_matchers.hpp"

namespace perflane::bench {

using param_values = std::map<std::string, decltype(settings::entry::value)>;

inline settings settings_of(std::string const& section, param_values const& values) {
  std::map<std::string, settings::entry, std::less<>> entries;
  for (auto const& [key, value] : values) {
    entries[key].value = value;
  }
  return settings{section, entries};
}

inline std::unique_ptr<workload> create_workload(std::string const& name, workload_config& config) {
  auto const entry = std::ranges::find(registered_workloads(), name, &workload_entry::name);
  if (entry == registered_workloads().end()) {
    throw std::invalid_argument{name + " is not registered"};
  }
  auto work = entry->create(config);
  EXPECT_THAT(config.params.undeclared_keys(), testing::IsEmpty());
  return work;
}

inline std::unique_ptr<workload> create_workload(std::string const& name,
                                                 param_values const& params = {}) {
  workload_config config{.params = settings_of("params", params)};
  return create_workload(name, config);
}

/// The key that the workload refuses, or "" if it takes them all.
inline std::string refused_key(std::string const& name, param_values const& params) {
  try {
    create_workload(name, params);
    return "";
  } catch (bad_setting const& error) {
    return error.key();
  }
}

/// Expects right output, a check that fails while the timed work has not run, and a sample that
/// holds just the described metrics.
inline void expect_sound(workload& work) {
  work.set_up();
  ASSERT_THAT(work.check(), passes());
  EXPECT_THAT(work.check_after_timing(), fails_with(""));

  auto const taken = work.run();
  EXPECT_THAT(work.check_after_timing(), passes());
  std::vector<testing::Matcher<std::pair<std::string const, double>>> described;
  for (auto const& item : work.describe().metrics) {
    if (item.per_watt_of.empty() && item.energy_over.empty()) {
      described.push_back(testing::Pair(item.name, testing::Gt(0.0)));
    }
  }
  EXPECT_THAT(taken.metrics, testing::UnorderedElementsAreArray(described));
  EXPECT_THAT(work.notes(), testing::Contains(testing::Key("timing")));
}

}  // namespace perflane::bench
