#include "ci/waiver.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ci/github_event.hpp"
#include "gate/seeding.hpp"
#include "record/verdict.hpp"
#include "support/environment.hpp"
#include "support/lookup.hpp"

namespace perflane::ci {

std::string waiver::in_words() const {
  return fmt::format("the label `{}`{}", waiver_label,
                     added_by.empty() ? "" : fmt::format(", added by `{}`", added_by));
}

std::optional<waiver> detect_waiver() {
  auto const event = github_event();
  auto labels = split(environment("BUILDKITE_PULL_REQUEST_LABELS"), ',');
  for (auto const& label : value_at(event, {"pull_request", "labels"})) {
    labels.push_back(text_at(label, {"name"}));
  }
  auto const is_ours = [](std::string const& name) { return lower_case(name) == waiver_label; };
  if (std::ranges::none_of(labels, is_ours)) {
    return std::nullopt;
  }
  bool const is_new =
      text_at(event, {"action"}) == "labeled" && is_ours(text_at(event, {"label", "name"}));
  return waiver{is_new ? text_at(event, {"sender", "login"}) : ""};
}

bool is_waivable(record const& run) {
  auto const verdict = status_names.parse(run.text("comparison_status"));
  if (verdict == status::regression) {
    return !broke_static_limit(run);
  }
  auto const& paired = value_at(*run.document, {"paired"});
  return paired.is_object() &&
         (verdict == status::inconclusive || value_at(paired, {"base_failed"}) == true);
}

record with_waiver(record const& run, waiver const& granted) {
  auto document = *run.document;
  document["timestamp"] = format_timestamp(now());
  document["waiver"] = {{"label", waiver_label},
                        {"added_by", or_null(granted.added_by)},
                        {"source_timestamp", run.text("timestamp")}};
  return parse_record(std::move(document), run.benchmark_id);
}

bool is_waived(record const& run) { return run.document->contains("waiver"); }

}  // namespace perflane::ci
