#include "formats/gbench.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "formats/json_field.hpp"
#include "formats/json_text.hpp"

namespace perflane {
namespace {

/// The numbers in a row that are not counters.
constexpr std::array<std::string_view, 8> gbench_row_keys{
    "family_index", "per_family_instance_index",
    "repetitions",  "repetition_index",
    "threads",      "iterations",
    "real_time",    "cpu_time"};

double seconds_of(json_field const& row) {
  static std::map<std::string, double> const per_second{
      {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1.0}};
  auto const unit = row.require("time_unit", R"("ns")");
  auto const found = per_second.find(unit.text());
  if (found == per_second.end()) {
    unit.expected("ns, us, ms or s");
  }
  auto const time = row.require("real_time", "1.5");
  if (!time.value().is_number()) {
    time.expected("a number");
  }
  return time.value().get<double>() / found->second;
}

void add_row(gbench_case& target, json_field const& row) {
  if (auto const label = row.find("label")) {
    target.label = label->text();
  }
  for (auto const* const key : {"error_message", "skip_message"}) {
    if (auto const message = row.find(key)) {
      target.error = message->text().empty() ? "no reason given" : message->text();
    }
  }
  if (!target.error.empty()) {
    target.samples.clear();
    return;
  }
  target.samples["time_s"].push_back(seconds_of(row));
  for (auto const& member : row.members()) {
    if (member.value().is_number() && member.key() != "time_s" &&
        std::ranges::find(gbench_row_keys, member.key()) == gbench_row_keys.end()) {
      target.samples[member.key()].push_back(member.value().get<double>());
    }
  }
}

}  // namespace

std::vector<gbench_case> parse_gbench(std::string_view bytes, std::string const& name) {
  auto const document = parse_json(bytes, name, json_source::generated);
  json_field const root{document, name};
  std::vector<gbench_case> cases;
  for (auto const& row : root.require("benchmarks", "[]").items()) {
    if (row.require("run_type", R"("iteration")").text() != "iteration") {
      continue;
    }
    auto const run_name = row.require("run_name", R"("gemm")").text();
    auto const found = std::ranges::find(cases, run_name, &gbench_case::name);
    add_row(found == cases.end() ? cases.emplace_back(gbench_case{.name = run_name}) : *found, row);
  }
  if (cases.empty()) {
    root.fail("holds no results");
  }
  return cases;
}

}  // namespace perflane
