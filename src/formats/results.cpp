#include "formats/results.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/encoding.hpp"
#include "formats/gbench.hpp"
#include "formats/gdx.hpp"
#include "support/json_text.hpp"
#include "support/lookup.hpp"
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
  provenance origin;
  for (auto const& [key, member] : provenance_fields) {
    origin.*member = optional_text(root, key);
  }
  origin.run_source = lower_case(trimmed(origin.run_source));
  if (!root.find("commit_sha")) {
    origin.commit = optional_text(root, "commit");
  }
  if (origin.run_source.empty() && !origin.is_pull_request()) {
    auto const commit = origin.commit;
    origin = here;
    origin.commit = commit.empty() ? here.commit : commit;
  } else if (origin.run_source.empty() || here.is_pull_request()) {
    origin.run_source = "pr";  // Whatever its files claim, it never moves a baseline.
  }
  return origin;
}

unknown_format no_result_in(std::string const& name) {
  return unknown_format{name +
                        ": is no result; give a perflane record, or results of FastVideo, Google "
                        "Benchmark (JSON), fio (JSON), dgx-pixels or the GDX suite (CSV)"};
}

bool is_record_or_fastvideo(json const& document) {
  return (document.contains("model_id") || document.contains("benchmark_id")) &&
         !document.contains("config_schema_version");
}

saved_result read_one(json_field const& root, std::string const& name, provenance const& here) {
  auto const& document = root.value();
  if (!is_record_or_fastvideo(document)) {
    throw no_result_in(name);
  }
  // Parsed first, so that a newer schema is refused by name.
  auto const as_record =
      document.contains("model_id") ? std::optional{parse_record(document, name)} : std::nullopt;
  auto result = root.find("perflane_schema") ? result_of_record(root) : result_of_fastvideo(root);
  result.origin = origin_in(root, here);
  set_time(result, root);
  if (root.find("comparison_status") || root.find("success")) {
    result.stored = as_record;
  }
  return result;
}

/// The formats that say nothing of their origin.
std::vector<saved_result> read_tool_json(json_field const& root, fs::path const& file,
                                         notifier const& notify) {
  auto const& document = root.value();
  if (document.contains("fio version")) {
    return results_of_fio(root);
  }
  if (document.contains("benchmarks")) {
    std::vector<saved_result> results;
    for (auto const& timed : read_gbench(root)) {
      if (timed.skipped) {
        notify(fmt::format("Skipped {}: {}", timed.name, timed.error));
      } else {
        results.push_back(result_of_gbench(timed, root.section("context").value()));
      }
    }
    return results;
  }
  if (auto result = result_of_pixels(root, file)) {
    return {std::move(*result)};
  }
  if (value_at(document, {"platform"}).is_string()) {
    throw companion_file{file.string() +
                         ": is the config of a run of the GDX suite, and is read with the results "
                         "beside it, whose name ends in .csv"};
  }
  throw no_result_in(file.string());
}

/// On standard output, fio's report may lie between its notes, its plain report and, with
/// --status-interval, earlier reports.
std::optional<std::string_view> last_fio_report(std::string_view text) {
  auto const key = text.rfind(R"("fio version")");
  auto const start = key == std::string_view::npos ? key : text.rfind('{', key);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  auto const end = text.find("\n}", key);
  return text.substr(start, end == std::string_view::npos ? end : end + 2 - start);
}

json parse_result_json(std::string_view text, std::string const& name) {
  try {
    return parse_json(text, name, json_source::generated);
  } catch (input_error const&) {
    if (auto const report = last_fio_report(text)) {
      return parse_json(*report, name, json_source::generated);
    }
    if (!trimmed(text).empty() && text.find('{') == std::string_view::npos) {
      throw no_result_in(name);
    }
    throw;
  }
}

std::string text_of_results(std::string_view bytes, std::string const& name) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw input_error{name + ": is a workbook or an archive; save the sheet as CSV, or unpack it"};
  }
  auto text = to_utf8(bytes);
  if (!text) {
    throw input_error{name + ": is not text in a known encoding; save it as UTF-8"};
  }
  return std::move(*text);
}

/// A table's title may begin with a bracket too, but not with "[{".
bool begins_as_json(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n["), text.size())).starts_with('{');
}

}  // namespace

void set_time(saved_result& result, std::optional<instant> time) {
  result.time = time.value_or(now());
  result.is_undated = !time;
}

void set_time(saved_result& result, json_field const& root) {
  auto const written = root.find("timestamp");
  set_time(result, written ? parse_timestamp(written->text()) : std::nullopt);
  if (written && result.is_undated) {
    written->expected(R"(a time such as "2026-08-20T12:00:00+00:00")");
  }
}

std::vector<saved_result> parse_results(std::string_view bytes, fs::path const& file,
                                        provenance const& here, notifier const& notify) {
  auto const name = file.string();
  auto const text = text_of_results(bytes, name);
  std::vector<saved_result> results;
  auto const add_from_here = [&](std::vector<saved_result> found) {
    for (auto& result : found) {
      results.emplace_back(std::move(result)).origin = here;
    }
  };
  if (auto const table = begins_as_json(text) ? std::nullopt : find_gdx_table(text, name)) {
    add_from_here(results_of_gdx(*table, file, notify));
  } else if (auto const document = parse_result_json(text, name); document.is_array()) {
    for (auto const& item : json_field{document, name}.items()) {
      results.push_back(read_one(item, name + item.key(), here));
    }
  } else if (is_record_or_fastvideo(document) && !document.contains("benchmarks")) {
    results.push_back(read_one({document, name}, name, here));
  } else {
    add_from_here(read_tool_json({document, name}, file, notify));
  }
  if (results.empty()) {
    throw input_error{name + ": holds no results"};
  }
  return results;
}

std::vector<saved_result> read_results(fs::path const& file, provenance const& here,
                                       notifier const& notify) {
  return parse_results(read_file(file, max_result_file_bytes), file, here, notify);
}

}  // namespace perflane
