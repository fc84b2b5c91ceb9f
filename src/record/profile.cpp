#include "record/profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "support/json_mapper.hpp"
#include "support/text.hpp"

namespace perflane {

std::optional<double> explanation::share_of(cause const& part) const {
  return head_s > base_s ? std::optional{part.loss_s() / (head_s - base_s)} : std::nullopt;
}

double explanation::unexplained_s() const {
  return std::accumulate(causes.begin(), causes.end(), head_s - base_s,
                         [](double rest, cause const& part) { return rest - part.loss_s(); });
}

std::vector<std::string> explanation::in_words(std::size_t most) const {
  if (!obstacle.empty()) {
    return {"It was not explained: " + obstacle + '.'};
  }
  if (causes.empty()) {
    return {fmt::format("No {} differs by more than the noise: a sample took {} against {}.",
                        tool == "perf" ? "function" : "kernel, copy or wait",
                        format_quantity(head_s, "s"), format_quantity(base_s, "s"))};
  }
  auto const amount = [&](double loss_s) {
    auto const share = share_of({.head_s = loss_s});
    return fmt::format("{}{} a sample{}", loss_s < 0 ? '-' : '+',
                       format_quantity(std::abs(loss_s), "s"),
                       share ? fmt::format(", {}% of the loss", std::lround(100 * *share)) : "");
  };
  std::vector<std::string> lines;
  double unlisted_s = 0.0;
  for (auto const& part : causes) {
    if (lines.size() < most) {
      auto const subject = part.kind == cause_kind::host_wait ? part.name : '`' + part.name + '`';
      lines.push_back(fmt::format("{} {}: {}.", subject, part.change, amount(part.loss_s())));
    } else {
      unlisted_s += part.loss_s();
    }
  }
  if (causes.size() > most) {
    lines.push_back(fmt::format("{} more: {}.", causes.size() - most, amount(unlisted_s)));
  }
  lines.push_back(fmt::format("Unexplained: {}.", amount(unexplained_s())));
  return lines;
}

void map_fields(json_mapper& io, profile_entry& entry) {
  io.field("kind", entry.kind, activity_kind_names);
  io.required("name", entry.name);
  io.required("seconds", entry.seconds);
  io.field("launches", entry.launches, if_empty::omit);
  io.field("bytes", entry.bytes, if_empty::omit);
  io.field("registers", entry.registers, if_empty::omit);
  io.field("local_bytes", entry.local_bytes, if_empty::omit);
}

void map_fields(json_mapper& io, profile& made) {
  io.required("tool", made.tool);
  io.required("total_s", made.total_s);
  io.field("entries", made.entries);
}

void map_fields(json_mapper& io, cause& part) {
  io.field("kind", part.kind, cause_kind_names);
  io.field("name", part.name);
  io.field("change", part.change);
  io.field("base_s", part.base_s);
  io.field("head_s", part.head_s);
}

void map_fields(json_mapper& io, explanation& made) {
  io.field("obstacle", made.obstacle, if_empty::omit);
  io.field("tool", made.tool, if_empty::omit);
  io.field("base_s", made.base_s, if_empty::omit);
  io.field("head_s", made.head_s, if_empty::omit);
  io.field("causes", made.causes);
  io.derived("unexplained_s", made.unexplained_s());
  io.field("timelines", made.timelines, if_empty::omit);
}

void map_fields(json_mapper& io, slow_commit& found) {
  io.required("commit", found.commit);
  io.field("subject", found.subject);
  io.field("loss", found.loss);
  io.field("untested", found.untested, if_empty::omit);
}

}  // namespace perflane
