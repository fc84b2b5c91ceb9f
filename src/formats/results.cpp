#include "formats/results.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/gbench.hpp"
#include "formats/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string optional_text(json_field const& root, char const* key) {
  auto const field = root.find(key);
  if (!field) {
    return {};
  }
  return field->value().is_number() ? field->value().dump() : field->text();
}

/// A file that says where it is from is believed in all of that, so that an old result never takes
/// on this run's commit or standing.
provenance origin_in(json_field const& root, provenance const& here) {
  provenance origin{
      .run_source = lower_case(trimmed(optional_text(root, "run_source"))),
      .commit = optional_text(root, root.find("commit_sha") ? "commit_sha" : "commit"),
      .branch = optional_text(root, "branch"),
      .pr_number = optional_text(root, "pr_number"),
      .test_scope = optional_text(root, "test_scope"),
      .build_url = optional_text(root, "build_url"),
      .build_id = optional_text(root, "build_id"),
      .job_id = optional_text(root, "job_id")};
  if (origin.run_source.empty() && !origin.is_pull_request()) {
    auto const commit = origin.commit;
    origin = here;
    origin.commit = commit.empty() ? here.commit : commit;
  } else if (origin.run_source.empty() || here.is_pull_request()) {
    origin.run_source = "pr";  // Whatever its files claim, it never moves a baseline.
  }
  return origin;
}

saved_result read_one(json_field const& root, std::string const& name, provenance const& here) {
  auto const& document = root.value();
  if (!document.is_object() ||
      (!document.contains("model_id") && !document.contains("benchmark_id")) ||
      document.contains("config_schema_version")) {
    root.fail(
        "is no result; give a perflane record, a FastVideo result or Google Benchmark's JSON");
  }
  // Parsed first, so that a newer schema is refused by name.
  auto const as_record =
      document.contains("model_id") ? std::optional{parse_record(document, name)} : std::nullopt;
  auto result = root.find("perflane_schema") ? result_of_record(root) : result_of_fastvideo(root);
  result.origin = origin_in(root, here);
  result.time = now();
  if (auto const written = root.find("timestamp")) {
    auto const time = parse_timestamp(written->text());
    if (!time) {
      written->expected(R"(a time such as "2026-08-20T12:00:00+00:00")");
    }
    result.time = *time;
  }
  if (root.find("comparison_status")) {
    result.stored = as_record;
  }
  return result;
}

}  // namespace

std::vector<saved_result> read_results(fs::path const& file, provenance const& here,
                                       std::function<void(std::string const&)> const& notify) {
  auto const document = read_json(file, json_source::generated);
  json_field const root{document, file.string()};
  std::vector<saved_result> results;
  if (document.is_array()) {
    for (auto const& item : root.items()) {
      results.push_back(read_one(item, file.string() + item.key(), here));
    }
  } else if (document.contains("benchmarks")) {
    for (auto const& timed : read_gbench(root)) {
      if (timed.skipped) {
        notify(fmt::format("Skipped {}: {}", timed.name, timed.error));
      } else {
        results.emplace_back(result_of_gbench(timed, root.section("context").value())).origin =
            here;
      }
    }
  } else {
    results.push_back(read_one(root, file.string(), here));
  }
  if (results.empty()) {
    root.fail("holds no results");
  }
  return results;
}

}  // namespace perflane
