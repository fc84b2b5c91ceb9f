#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "ci/github.hpp"
#include "ci/lane_result.hpp"
#include "cli/common.hpp"
#include "support/environment.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

struct post_options {
  std::string results;
  std::string lanes = environment("PERFLANE_LANES");
  std::string repository = environment("GITHUB_REPOSITORY");
  std::string link;
  std::optional<int> pull_request;
  std::string topic = "nightly";
};

struct lanes_report {
  exit_status status;
  std::string text;
};

lanes_report report_on_lanes(options const& given, post_options const& own) {
  auto expected = lower_case(own.lanes);
  std::ranges::replace_if(
      expected, [](char letter) { return letter == ',' || letter == '\n' || letter == '\r'; }, ' ');
  auto const results = ci::collect_lane_results(own.results, split(expected, ' '));
  return {ci::overall_status(results),
          ci::summary_of_lanes(results, load_lanes(configs_folder(given))) +
              (own.link.empty() ? "" : fmt::format("\n[Logs and artifacts](<{}>)\n", own.link))};
}

exit_status print_posting(options const& given, ci::posting const& done) {
  if (given.as_json) {
    fmt::print("{}", to_text({{"action", done.action}, {"url", or_null(done.url)}}));
  } else if (done.url.empty()) {
    fmt::print("There was nothing to post.\n");
  } else {
    fmt::print("{}: {}\n", done.action, printable(done.url));
  }
  return exit_status::passed;
}

exit_status post_comment(options const& given, post_options const& own) {
  ci::github_repository const repository{own.repository};
  auto const report = report_on_lanes(given, own);
  auto const number =
      own.pull_request ? own.pull_request : repository.pull_request_of_finished_run();
  if (!number) {
    tell("The pull request is closed, or has a newer commit than these results.");
    return print_posting(given, {"none", ""});
  }
  return print_posting(given, repository.keep_comment(*number, report.text));
}

exit_status post_issue(options const& given, post_options const& own) {
  ci::github_repository const repository{own.repository};
  auto const report = report_on_lanes(given, own);
  if (report.status == exit_status::passed) {
    return print_posting(given, repository.close_issue(own.topic, report.text));
  }
  auto const title = fmt::format("The {} performance run of main fails", own.topic);
  return print_posting(given, repository.keep_issue(own.topic, title, report.text));
}

}  // namespace

void declare_ci_posts(command_line& line, CLI::App& parent) {
  auto const own = std::make_shared<post_options>();
  auto& comment =
      line.add_verb(parent, "comment", "Keep one summary of all lanes on a GitHub pull request",
                    "ci comment results --repository OWNER/NAME --pull-request 12",
                    [own](options const& given) { return post_comment(given, *own); });
  auto& issue = line.add_verb(parent, "issue",
                              "Open or update a GitHub issue while a lane fails, and then close it",
                              "ci issue results --repository OWNER/NAME --topic soak",
                              [own](options const& given) { return post_issue(given, *own); });
  for (auto* const verb : {&comment, &issue}) {
    verb->add_option("DIR", own->results, "Holds each lane's --out folder, at any depth")
        ->required();
    verb->add_option("--lanes", own->lanes, "Those that must have a result (PERFLANE_LANES)")
        ->type_name("NAMES");
    verb->add_option("--repository", own->repository, "By default GITHUB_REPOSITORY")
        ->type_name("OWNER/NAME");
    verb->add_option("--link", own->link, "The page of the run")->type_name("URL");
  }
  comment
      .add_option("--pull-request", own->pull_request,
                  "Its number; by default, that of the run in a workflow_run event")
      ->check(CLI::PositiveNumber);
  issue.add_option("--topic", own->topic, "Each has an issue of its own")->capture_default_str();
}

}  // namespace perflane::cli
