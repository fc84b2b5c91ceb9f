#include <algorithm>
#include <iterator>
#include <memory>

#include <fmt/format.h>

#include "ci/alert.hpp"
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
  std::string remote = environment("PERFLANE_REMOTE");
  std::string link;
  std::optional<int> pull_request;
  std::string topic = "nightly";
};

struct lanes_report {
  exit_status status;
  std::string text;
};

std::vector<ci::lane_result> results_of_lanes(post_options const& own) {
  auto expected = lower_case(own.lanes);
  std::ranges::replace_if(
      expected, [](char letter) { return letter == ',' || letter == '\n' || letter == '\r'; }, ' ');
  return ci::collect_lane_results(own.results, split(expected, ' '));
}

lanes_report report_on_lanes(options const& given, post_options const& own) {
  auto const results = results_of_lanes(own);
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

/// Whether this job or the results are scheduled main's, and neither is a pull request's.
bool speak_for_main(provenance const& job, std::span<ci::lane_result const> results) {
  std::vector origins{job};
  for (auto const& result : results) {
    std::ranges::transform(result.records(), std::back_inserter(origins), &record::origin);
  }
  return std::ranges::any_of(origins, &provenance::is_scheduled_main) &&
         std::ranges::none_of(origins, &provenance::is_pull_request);
}

exit_status post_alerts(options const& given, post_options const& own) {
  auto const results = results_of_lanes(own);
  auto const job = detect_provenance();
  auto const address = environment(ci::webhook_variable);
  ci::alert_counts counts;
  if (address.empty()) {
    tell(fmt::format("{} is not set, so nothing is posted.", ci::webhook_variable));
  } else if (!speak_for_main(job, results)) {
    tell("Only a scheduled run of main posts. If this is one, set PERF_RUN_SOURCE=scheduled_main.");
  } else {
    counts = ci::post_changes(
        ci::webhook{address}, results,
        {.topic = own.topic,
         .link = own.link.empty() ? job.build_url : own.link,
         .store = store_folder(given),
         .remote = own.remote.empty() ? std::nullopt : std::optional{parse_remote(own.remote)},
         .notify = tell});
  }
  fmt::print("{}", given.as_json
                       ? to_text({{"posted", counts.posted}, {"waiting", counts.waiting}})
                       : fmt::format("Posted: {}. Waiting: {}.\n", counts.posted, counts.waiting));
  return exit_status::passed;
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
  auto& alert = line.add_verb(parent, "alert",
                              "Post each change of a lane's state to PERFLANE_WEBHOOK_URL, once",
                              "ci alert results --lanes 'gb10 h100'",
                              [own](options const& given) { return post_alerts(given, *own); });
  for (auto* const verb : {&comment, &issue, &alert}) {
    verb->add_option("DIR", own->results, "Holds each lane's --out folder, at any depth")
        ->required();
    verb->add_option("--lanes", own->lanes, "Those that must have a result (PERFLANE_LANES)")
        ->type_name("NAMES");
    verb->add_option("--link", own->link, "The page of the run")->type_name("URL");
  }
  for (auto* const verb : {&comment, &issue}) {
    verb->add_option("--repository", own->repository, "By default GITHUB_REPOSITORY")
        ->type_name("OWNER/NAME");
  }
  comment
      .add_option("--pull-request", own->pull_request,
                  "Its number; by default, that of the run in a workflow_run event")
      ->check(CLI::PositiveNumber);
  issue.add_option("--topic", own->topic, "Each has an issue of its own")->capture_default_str();
  alert.add_option("--topic", own->topic, "A lane has a state for each")->capture_default_str();
  alert
      .add_option("--remote", own->remote, "The history, which keeps the states (PERFLANE_REMOTE)")
      ->type_name("URL");
}

}  // namespace perflane::cli
