#include "ci/github.hpp"

#include <chrono>
#include <regex>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "record/provenance.hpp"
#include "store/store.hpp"
#include "support/error.hpp"
#include "support/json_field.hpp"
#include "support/json_text.hpp"
#include "support/process.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace perflane::ci {
namespace {

constexpr std::chrono::minutes gh_time_limit{2};
constexpr std::size_t items_per_page = 100;

/// The body goes through standard input, where gh gives no meaning to a leading `@`.
json call_github(char const* method, std::string const& path, json const& body = {}) {
  std::vector<std::string> command{"gh", "api", "--method", method, path};
  if (!body.is_null()) {
    command.insert(command.end(), {"--input", "-"});
  }
  auto const ended = run_process(command, gh_time_limit, {.input = to_text(body)});
  if (!ended.failure.empty()) {
    throw std::runtime_error{without_secrets(fmt::format(
        "gh {} ({} {}): {}\nIt needs GitHub's `gh` program, and in GH_TOKEN a token that may write "
        "pull requests or issues.",
        ended.failure, method, path, trimmed(ended.errors)))};
  }
  return parse_json(ended.output, "the answer of gh", json_source::generated);
}

/// The first item of a list, on any page, that is wanted; else null.
template <typename Predicate>
json find_on_github(std::string const& path, char const* query, Predicate is_wanted) {
  for (int page = 1;; ++page) {
    auto const items = call_github(
        "GET", fmt::format("{}?{}per_page={}&page={}", path, query, items_per_page, page));
    for (auto const& item : items) {
      if (is_wanted(json_field{item})) {
        return item;
      }
    }
    if (items.size() < items_per_page) {
      return {};
    }
  }
}

std::string mark_of(std::string const& topic) {
  return fmt::format("<!-- perflane {} -->", safe_file_name(topic));
}

/// Our post on a topic, or null. Its author is checked too, since anyone can write the mark.
json find_our_post(std::string const& path, char const* query, std::string const& topic) {
  // A workflow's token is an app's, and GitHub will not say who that is.
  auto const asked = run_process({"gh", "api", "user", "--jq", ".login"}, gh_time_limit);
  auto const login = asked.failure.empty() ? trimmed(asked.output) : "";
  return find_on_github(path, query, [&](json_field const& post) {
    return post["body"].as_text().starts_with(mark_of(topic)) &&
           (login.empty() ? post["user"]["type"].as_text() == "Bot"
                          : post["user"]["login"].as_text() == login);
  });
}

posting posted(char const* action, json const& answer) {
  return {action, json_field{answer}["html_url"].as_text()};
}

}  // namespace

github_repository::github_repository(std::string const& name) : path_{"repos/" + name} {
  if (!std::regex_match(name, std::regex{R"([\w-]+/[\w.-]+)"})) {
    throw input_error{fmt::format(
        "the repository is \"{}\"; give OWNER/NAME in --repository or GITHUB_REPOSITORY", name)};
  }
}

std::optional<int> github_repository::pull_request_of_finished_run() const {
  auto const event = github_event();
  auto const run = json_field{event}["workflow_run"];
  if (run.value().is_null()) {
    throw input_error{"give --pull-request; only a workflow_run event says which one is meant"};
  }
  auto const found = find_on_github(path_ + "/pulls", "state=open&", [&](json_field const& pull) {
    return pull["head"]["sha"].as_text() == run["head_sha"].as_text() &&
           pull["head"]["ref"].as_text() == run["head_branch"].as_text() &&
           pull["head"]["repo"]["full_name"].as_text() ==
               run["head_repository"]["full_name"].as_text();
  });
  return found.is_null() ? std::nullopt : std::optional{found.at("number").get<int>()};
}

posting github_repository::keep_comment(int pull_request, std::string const& text) const {
  constexpr char const* topic = "summary";
  auto const comments = fmt::format("{}/issues/{}/comments", path_, pull_request);
  json const body{{"body", mark_of(topic) + '\n' + text}};
  auto const ours = find_our_post(comments, "", topic);
  if (ours.is_null()) {
    return posted("created", call_github("POST", comments, body));
  }
  return posted("updated",
                call_github("PATCH", path_ + "/issues/comments/" + ours.at("id").dump(), body));
}

posting github_repository::keep_issue(std::string const& topic, std::string const& title,
                                      std::string const& text) const {
  json body{{"body", mark_of(topic) + '\n' + text}};
  auto const ours = find_our_post(path_ + "/issues", "state=open&", topic);
  if (ours.is_null()) {
    body["title"] = title;
    return posted("created", call_github("POST", path_ + "/issues", body));
  }
  return posted("updated",
                call_github("PATCH", path_ + "/issues/" + ours.at("number").dump(), body));
}

posting github_repository::close_issue(std::string const& topic, std::string const& text) const {
  auto const ours = find_our_post(path_ + "/issues", "state=open&", topic);
  if (ours.is_null()) {
    return {"none", ""};
  }
  auto const issue = path_ + "/issues/" + ours.at("number").dump();
  call_github("POST", issue + "/comments", {{"body", text}});
  return posted("closed", call_github("PATCH", issue, {{"state", "closed"}}));
}

}  // namespace perflane::ci
