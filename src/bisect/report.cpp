#include <fmt/format.h>

#include "bisect/bisection.hpp"
#include "support/json_mapper.hpp"

namespace perflane::bisect {

static void map_fields(json_mapper& io, open_range& range) {
  io.required("good", range.good);
  io.required("bad", range.bad);
  io.required("commits", range.commits);
  io.required("loss", range.loss);
  io.field("reason", range.reason, open_reason_names);
}

static void map_fields(json_mapper& io, bisected_result& result) {
  io.required("benchmark_id", result.benchmark_id);
  io.field("status", result.status, status_names);
  io.field("finding", result.finding);
  io.field("metric", result.metric, if_empty::null);
  io.field("loss", result.loss);
  io.field("pairs", result.pairs);
  io.field("slow_commits", result.steps);
  io.field("open", result.open);
  io.field("skipped", result.skipped);
}

void map_fields(json_mapper& io, bisection& done) {
  auto const* const first = done.first_slow_commit();
  io.derived("commit", first == nullptr ? json{} : json(first->commit));
  io.required("good", done.good);
  io.required("bad", done.bad);
  io.field("stopped", done.was_stopped);
  io.field("benchmarks", done.results);
}

std::string in_words(open_range const& range) {
  auto const where =
      fmt::format("the {} commit(s) of `{:.12}..{:.12}`", range.commits, range.good, range.bad);
  if (range.reason == open_reason::too_noisy) {
    return fmt::format("The runs were too noisy to tell more of {}, which seem {:.1f}% worse.",
                       where, 100 * range.loss);
  }
  if (range.reason == open_reason::gain) {
    return fmt::format("A gain of {:.1f}% in {} may have taken a loss back, and may hide another.",
                       -100 * range.loss, where);
  }
  return fmt::format("A loss of {:.1f}% lies in {}, {}.", 100 * range.loss, where,
                     range.reason == open_reason::gradual ? "and no half of them has a step"
                                                          : "where the search was stopped");
}

std::string in_words(bisection const& done) {
  std::string text;
  for (auto const& result : done.results) {
    auto const* const state = result.status == status::inconclusive ? "too noisy to tell"
                              : result.metric.empty()               ? "not compared"
                              : result.status == status::regression ? "slower"
                                                                    : "not slower";
    text += fmt::format("{} is {}: {}\n", result.benchmark_id, state, result.finding);
    for (auto const& step : result.steps) {
      text +=
          fmt::format("  {:.1f}% worse since {} {}\n", 100 * step.loss, step.commit, step.subject);
      for (auto const& commit : step.untested) {
        auto const why = result.skipped.find(commit);
        text += fmt::format("    or since {}, which could not be tested{}\n", commit,
                            why == result.skipped.end() ? "" : ": " + why->second);
      }
    }
    for (auto const& range : result.open) {
      text += "  " + in_words(range) + '\n';
    }
  }
  return text + (done.was_stopped ? "The search was stopped. The same command resumes it.\n" : "");
}

}  // namespace perflane::bisect
