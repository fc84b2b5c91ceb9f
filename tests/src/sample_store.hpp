#pragma once

#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "sample_records.hpp"
#include "store/store.hpp"

namespace perflane::test {

inline record eligible_run(double value, int on_day) {
  return edited(run_of(value, on_day), {{"baseline_eligible", true}});
}

class a_store : public testing::Test {
 protected:
  /// As another process would see it.
  [[nodiscard]] store opened() {
    return {folder / "store", [this](auto const& warning) { warnings.push_back(warning); }};
  }

  [[nodiscard]] std::vector<record> history() const {
    return records.history_of(sample_identity()).records;
  }

  /// Of every record, oldest first.
  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> found;
    records.for_each([&](record_summary const& run) { found.push_back(run.metrics.at(0).value); });
    return found;
  }

  scratch_folder folder;
  std::vector<std::string> warnings;
  store records = opened();
};

}  // namespace perflane::test
