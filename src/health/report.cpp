#include "health/report.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/table.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Numbers each text once, in the order of first use.
class footnotes {
 public:
  std::string mark(std::string const& text) {
    if (text.empty()) {
      return "";
    }
    auto const index = std::ranges::find(texts_, text) - texts_.begin();
    if (index == std::ssize(texts_)) {
      texts_.push_back(text);
    }
    return fmt::format("[{}]", index + 1);
  }

  [[nodiscard]] std::string render() const {
    std::string lines;
    for (std::size_t i = 0; i < texts_.size(); ++i) {
      lines += fmt::format("[{}] {}\n", i + 1, texts_[i]);
    }
    return lines;
  }

 private:
  std::vector<std::string> texts_;
};

}  // namespace

std::string health_text(std::span<health_result const> results, health_verdict const& verdict) {
  table rows;
  rows.add({"BENCHMARK", "RESULT", "VALUE", "HEALTHY", "STATE", "SOURCE"});
  footnotes sources;
  std::string remarks;
  for (auto const& result : results) {
    auto id = result.benchmark_id;
    for (auto const& check : result.checks) {
      rows.add({std::exchange(id, ""), check.name, check.value_text(), check.range_text(),
                std::string{range_state_names[check.state()]}, sources.mark(check.source)});
    }
    if (!result.skip_reason.empty()) {
      remarks += fmt::format("Skipped {}: {}\n", result.benchmark_id, result.skip_reason);
    }
  }
  for (auto const& warning : verdict.warnings) {
    remarks += fmt::format("warning: {}\n", warning);
  }
  return printable(fmt::format("{}\n{}{}\nThis machine's health: {}: {}\n", rows.render(),
                               sources.render(), remarks, health_names[verdict.health],
                               verdict.reason));
}

json health_document(std::span<health_result const> results, health_verdict const& verdict) {
  json document{{"health", health_names[verdict.health]},
                {"reason", verdict.reason},
                {"warnings", verdict.warnings},
                {"benchmarks", json::array()}};
  for (auto const& result : results) {
    auto checks = json::array();
    for (auto const& check : result.checks) {
      checks.push_back({{"name", check.name},
                        {"value", or_null(check.value)},
                        {"unit", check.unit},
                        {"min", or_null(check.min)},
                        {"below", or_null(check.below)},
                        {"state", range_state_names[check.state()]},
                        {"source", or_null(check.source)}});
    }
    document["benchmarks"].push_back({{"benchmark_id", result.benchmark_id},
                                      {"skip_reason", or_null(result.skip_reason)},
                                      {"failure", or_null(result.failure)},
                                      {"machine_evidence", result.evidence},
                                      {"checks", checks}});
  }
  return document;
}

}  // namespace perflane
