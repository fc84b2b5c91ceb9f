#include <algorithm>
#include <functional>
#include <iterator>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/common.hpp"
#include "cli/record_choice.hpp"
#include "formats/exported.hpp"
#include "report/reference_figures.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

constexpr std::string_view standard_output = "-";

std::vector<exported_file> write_reference_figures(export_job const& job) {
  return {{.bytes = reference_figures_text(results_of_one_machine(job.figures, job.notify))}};
}

/// The table's formats that can be written, with those that fill a folder first. The reference
/// figures are a report, which the table cannot reach, so their row is added here.
std::vector<result_format> export_formats() {
  std::vector<result_format> formats;
  std::ranges::copy_if(result_formats(), std::back_inserter(formats),
                       [](result_format const& format) { return format.write != nullptr; });
  std::ranges::stable_sort(formats, std::greater{}, &result_format::fills_folder);
  formats.insert(formats.end() - 1,
                 {.option = "--reference",
                  .help = "A lane's reference figures, as `platforms` ships them",
                  .write = write_reference_figures});
  return formats;
}

struct export_options {
  record_choice choice;
  std::map<std::string, std::string> targets;  // by option
};

void check_export_targets(options const& given, export_options const& asked) {
  std::vector<std::string> usages;
  std::map<fs::path, std::string> option_of_file;
  for (auto const& format : export_formats()) {
    usages.push_back(fmt::format("{} {}", format.option, format.fills_folder ? "DIR" : "FILE"));
    auto const target = asked.targets.find(format.option);
    if (target == asked.targets.end()) {
      continue;
    }
    auto const& path = target->second;
    if (path.empty() || (format.fills_folder && path == standard_output)) {
      throw input_error{fmt::format("{} needs the name of a {}", format.option,
                                    format.fills_folder ? "folder" : "file")};
    }
    if (path == standard_output && given.as_json) {
      throw input_error{fmt::format("--json and {} both want standard output", format.option)};
    }
    if (auto const [first, is_new] =
            option_of_file.emplace(fs::absolute(path).lexically_normal(), format.option);
        !is_new && !format.fills_folder) {
      throw input_error{
          fmt::format("{} and {} both write to {}", first->second, format.option, path)};
    }
  }
  if (asked.targets.empty()) {
    throw input_error{fmt::format("say what to write: {}", fmt::join(usages, ", "))};
  }
}

/// Makes every file before any is written, so that a refusal leaves no half of an export.
std::vector<exported_file> files_to_export(options const& given, export_options const& asked) {
  std::map<bool, chosen_records> read;  // by is_monitored, which only a store heeds
  auto const lanes = load_lanes(configs_folder(given));
  bool const require_baseline = requires_baseline(given);
  std::vector<exported_file> all;
  for (auto const& format : export_formats()) {
    if (!asked.targets.contains(format.option)) {
      continue;
    }
    bool const is_monitored = format.is_monitored && asked.choice.files.empty();
    if (!read.contains(is_monitored)) {
      read[is_monitored] = asked.choice.records(given, is_monitored);
    }
    auto const& records = read.at(is_monitored);
    fs::path const target = asked.targets.at(format.option);
    auto const remark = [&](std::string const& text) {
      tell(fmt::format("{}: {}", format.option, text));
    };
    try {
      for (auto& file : format.write(
               {records.for_verdicts, records.for_figures, &lanes, require_baseline, remark})) {
        all.push_back({format.fills_folder ? target / file.name : target, std::move(file.bytes)});
      }
    } catch (input_error const& error) {
      throw input_error{fmt::format("{}: {}", format.option, error.what())};
    }
  }
  return all;
}

exit_status export_records(options const& given, export_options const& asked) {
  check_export_targets(given, asked);
  auto written = json::array();
  for (auto const& [path, bytes] : files_to_export(given, asked)) {
    if (path == standard_output) {
      fmt::print("{}", bytes);
    } else {
      write_output(path, bytes);
      written.push_back(path);
      tell("Wrote " + path);
    }
  }
  if (given.as_json) {
    fmt::print("{}", to_text(written));
  }
  return exit_status::passed;
}

void declare_export(command_line& line) {
  auto const asked = std::make_shared<export_options>();
  auto& verb =
      line.add_verb("export", "Write the newest results in other tools' formats",
                    "export --lane gb10 --junit perf.xml --dgx-pixels baselines",
                    [asked](options const& given) { return export_records(given, *asked); });
  for (auto const& format : export_formats()) {
    verb.add_option_function<std::string>(
            format.option,
            [asked, option = format.option](std::string const& path) {
              asked->targets[option] = path;
            },
            fmt::format("{}{}", format.help, format.fills_folder ? "" : "; - for standard output"))
        ->type_name(format.fills_folder ? "DIR" : "FILE");
  }
  line.add_pattern(verb, "ids, lanes and families");
  asked->choice.add_to(verb);
  line.add_require_baseline(verb);
}

verb_registration const export_verb{topic::history, 4, declare_export};

}  // namespace
}  // namespace perflane::cli
