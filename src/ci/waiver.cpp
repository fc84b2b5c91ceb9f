#include "ci/waiver.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "ci/github.hpp"
#include "support/environment.hpp"

namespace perflane::ci {

std::string waiver::in_words() const {
  return fmt::format("the label `{}`{}", waiver_label,
                     added_by.empty() ? "" : fmt::format(", added by `{}`", added_by));
}

std::optional<waiver> detect_waiver() {
  auto const document = github_event();
  json_field const event{document};
  auto labels = split(environment("BUILDKITE_PULL_REQUEST_LABELS"), ',');
  for (auto const& label : event["pull_request"]["labels"].value()) {
    labels.push_back(json_field{label}["name"].as_text());
  }
  auto const is_ours = [](std::string const& name) { return lower_case(name) == waiver_label; };
  if (std::ranges::none_of(labels, is_ours)) {
    return std::nullopt;
  }
  bool const is_new =
      event["action"].as_text() == "labeled" && is_ours(event["label"]["name"].as_text());
  return waiver{is_new ? event["sender"]["login"].as_text() : ""};
}

bool is_waivable(record const& run) {
  if (run.verdict.status == status::regression) {
    return !run.verdict.broke_static_limit();
  }
  return run.paired && (run.verdict.status == status::inconclusive || run.paired->base_failed);
}

record with_waiver(record run, waiver const& granted) {
  run.waiver = {waiver_label, granted.added_by, run.timestamp()};
  run.time = now();
  return run;
}

}  // namespace perflane::ci
