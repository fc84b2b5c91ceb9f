#include "report/reference_figures.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "report/platforms.hpp"
#include "report/work_figures.hpp"
#include "support/error.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::size_t max_reference_bytes = std::size_t{16} << 20U;

/// A load from a drive into GPU memory runs on a GPU too, but at the drive's rate.
bool shows_speed_of_gpu(record_summary const& run) {
  return shows_speed(run) && role_of_device(run) == device_role::gpu && run.family != "storage";
}

/// Every different text that the pieces of work have under `key`, cut to `length`.
std::set<std::string> texts_under(json const& work, std::string_view key,
                                  std::size_t length = std::string::npos) {
  std::set<std::string> texts;
  for (auto const& figures : work) {
    texts.insert(text_at(figures, {key}).substr(0, length));
  }
  return texts;
}

std::string origin_note(std::string const& name, json const& work) {
  constexpr auto day_length = std::string_view{"2026-12-25"}.size();
  return fmt::format(
      "{} is perflane's reference figures, not results from your store: measured on an {} with "
      "driver {} on {}. They are never a baseline.",
      name, fmt::join(texts_under(work, "device"), " and "),
      fmt::join(texts_under(work, "driver"), " and "),
      fmt::join(texts_under(work, "timestamp", day_length), " and "));
}

}  // namespace

std::string reference_figures_text(std::span<record const> one_machine) {
  std::string lines;
  for (auto const& run : one_machine) {
    auto const summary = summarize(run);
    auto figures = work_figures(run);
    if (shows_speed_of_gpu(summary) && !figures.at("metrics").empty()) {
      figures["commit"] = "";  // That of the folder in which it ran means nothing to a user.
      figures["key"] = work_key(summary);
      figures["driver"] = text_at(*run.document, {"environment_metadata", "driver"});
      lines += json_line(figures);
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

json reference_platform(std::string const& name, fs::path const& file) {
  auto work = json::object();
  for (auto const& line : split(read_file(file, max_reference_bytes), '\n')) {
    if (trimmed(line).empty()) {
      continue;
    }
    auto figures = parse_json(line, file.string(), json_source::generated);
    auto const key = text_at(figures, {"key"});
    if (key.empty() || !value_at(figures, {"metrics"}).is_object()) {
      throw input_error{file.string() + ": is not a file that `export --reference` wrote"};
    }
    figures.erase("key");
    work[key] = std::move(figures);
  }
  if (work.empty()) {
    throw input_error{file.string() + ": has no figures"};
  }
  return {{"name", name},
          {"devices", texts_under(work, "device")},
          {"notes", json::array({origin_note(name, work)})},
          {"work", work}};
}

}  // namespace perflane
