#include "report/reference_figures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::size_t max_reference_bytes = std::size_t{16} << 20U;

struct reference_line {
  work_figures work;
  std::string key;
};

void map_fields(json_mapper& io, reference_line& line) {
  map_fields(io, line.work);
  io.field("key", line.key);
  io.field("driver", line.work.driver);
}

}  // namespace

std::string reference_figures_text(std::span<record const> one_machine) {
  std::string lines;
  for (auto const& run : one_machine) {
    auto const summary = summarize(run);
    reference_line line{figures_of(run), work_key(summary)};
    line.work.commit.clear();  // The commit of the folder in which it ran means nothing to a user.
    line.work.driver = run.identity.driver();
    // A load from a drive into GPU memory runs on a GPU too, but at the drive's rate.
    bool const times_gpu = summary.gpu_type != "cpu" && summary.kind != benchmark_kind::storage;
    if (times_gpu && shows_speed(summary) && !line.work.metrics.empty()) {
      lines += json_line(as_json(line));
    }
  }
  if (lines.empty()) {
    throw input_error{"none of these results was timed on a GPU"};
  }
  return lines;
}

std::map<std::string, fs::path> reference_files(fs::path const& folder) {
  std::map<std::string, fs::path> files;
  std::error_code absent;
  for (auto const& entry : fs::directory_iterator{folder, absent}) {
    if (entry.path().extension() == ".jsonl") {
      files.emplace(entry.path().stem().string(), entry.path());
    }
  }
  return files;
}

platform reference_platform(std::string const& name, fs::path const& file) {
  platform made{.name = name};
  for (auto const& text : split(read_file(file, max_reference_bytes), '\n')) {
    if (trimmed(text).empty()) {
      continue;
    }
    auto const document = parse_json(text, file.string(), json_source::generated);
    json_field const root{document, file.string()};
    if (root["key"].as_text().empty() || !root["metrics"].value().is_object()) {
      root.fail("is not a file that `export --reference` wrote");
    }
    auto line = read_as<reference_line>(root);
    made.work[line.key] = std::move(line.work);
  }
  if (made.work.empty()) {
    throw input_error{file.string() + ": has no figures"};
  }
  std::set<std::string> drivers;
  std::set<std::string> days;
  for (auto const& [key, work] : made.work) {
    made.devices.insert(work.device);
    drivers.insert(work.driver.value_or(""));
    days.insert(work.timestamp.substr(0, std::string_view{"YYYY-MM-DD"}.size()));
  }
  made.notes.push_back(fmt::format(
      "{} is perflane's reference figures, not results from your store: measured on an {} with "
      "driver {} on {}. They are never a baseline.",
      name, fmt::join(made.devices, " and "), fmt::join(drivers, " and "),
      fmt::join(days, " and ")));
  return made;
}

}  // namespace perflane
