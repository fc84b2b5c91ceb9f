#include <map>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "cli/record_choice.hpp"
#include "dashboard/page.hpp"
#include "report/markdown.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

struct report_files {
  std::string html;
  std::string markdown;
  record_choice summarised;
};

std::string dashboard_page(options const& given) {
  store const records{store_folder(given), tell};
  auto const lanes = load_lanes(configs_folder(given));
  auto const is_chosen = runs_matching(given.pattern, lanes);
  bool found_any = false;
  auto const data = dashboard::page_data(
      records, lanes,
      [&](record_summary const& run) {
        bool const chosen = is_chosen(run);
        found_any = found_any || chosen;
        return chosen;
      },
      now());
  if (!found_any && !given.pattern.empty()) {
    throw no_run_matches(given.pattern, records.folder());
  }
  if (!found_any) {
    tell(fmt::format("warning: {} holds no records", records.folder().string()));
  }
  return dashboard::render_page(data);
}

fs::path default_dashboard(options const& given) {
  auto const folder = store_folder(given) / ".dashboard";
  make_private_folder(folder);
  return folder / "index.html";
}

void check_report_targets(options const& given, report_files const& files) {
  if (given.as_json && (files.html == "-" || files.markdown == "-")) {
    throw input_error{fmt::format("--json keeps standard output for JSON, so give {} a file",
                                  files.html == "-" ? "--html" : "--markdown")};
  }
  if (!files.html.empty() && !files.markdown.empty() &&
      fs::absolute(files.html).lexically_normal() ==
          fs::absolute(files.markdown).lexically_normal()) {
    throw input_error{"--html and --markdown both write to " + files.html};
  }
}

exit_status write_reports(options const& given, report_files const& files) {
  check_report_targets(given, files);
  auto written = json::object();
  if (!files.markdown.empty()) {
    auto const text = markdown_summary(files.summarised.records(given).for_verdicts,
                                       load_lanes(configs_folder(given)));
    if (files.markdown != "-") {
      write_output(files.markdown, text);
      written["markdown"] = fs::absolute(files.markdown).string();
    } else {
      fmt::print("{}", text);
    }
  }
  bool const named_no_file = files.html.empty() && files.markdown.empty();
  if (files.html == "-") {
    fmt::print("{}", dashboard_page(given));
  } else if (named_no_file || !files.html.empty()) {
    auto const html = fs::absolute(named_no_file ? default_dashboard(given) : fs::path{files.html});
    write_output(html, dashboard_page(given));
    written["html"] = html.string();
  }
  if (given.as_json) {
    fmt::print("{}", to_text(written));
  } else if (named_no_file) {
    fmt::print("{}\n", written.at("html").get<std::string>());
  }
  return exit_status::passed;
}

void declare_report(command_line& line) {
  auto const files = std::make_shared<report_files>();
  auto& verb =
      line.add_verb("report", "Write the dashboard, or a Markdown summary for a pull request",
                    "report --html perf.html",
                    [files](options const& given) { return write_reports(given, *files); });
  line.add_pattern(verb, "ids, lanes and families");
  verb.add_option(
          "--html", files->html,
          "The dashboard; - prints it. By default it goes in the store, and its path is printed")
      ->type_name("FILE");
  auto* const markdown =
      verb.add_option("--markdown", files->markdown,
                      "A summary of each benchmark's newest run, failures first; - prints it")
          ->type_name("FILE");
  for (auto* const filter : files->summarised.add_to(verb)) {
    filter->needs(markdown);
  }
}

verb_registration const report_verb{topic::history, 3, declare_report};

}  // namespace
}  // namespace perflane::cli
