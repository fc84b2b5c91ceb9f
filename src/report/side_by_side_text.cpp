#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/side_by_side.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// A figure that has a table of its own.
struct figure_kind {
  char const* title;
  char const* unit_suffix;  ///< Follows the unit of work; null for a share.
  std::optional<double> (*of)(pair_side const&);
  sensor_reading work_figures::*needs = nullptr;  ///< The reading that says why a side has none.
  char const* if_absent = "none of this work has it";
};

constexpr std::array<figure_kind, 4> figure_kinds{
    {{"Work per watt-hour", "/Wh", [](pair_side const& side) { return side.rates.per_watt_hour; },
      &work_figures::power_w},
     {"Work per dollar", "/$", [](pair_side const& side) { return side.per_dollar; }, nullptr,
      "give --prices A_PRICE B_PRICE, in dollars an hour"},
     {"Throughput per GB of peak memory", "/s per GB",
      [](pair_side const& side) { return side.rates.per_gb; }, &work_figures::memory_gb},
     {"Share of peak bandwidth", nullptr,
      [](pair_side const& side) { return side.rates.share_of_peak_bandwidth; }}}};

std::string times_as_much(double ratio) { return fmt::format("{:.3g}x", ratio); }

/// Spells large amounts with a word, since work per hour runs to twelve digits.
std::string amount_of_work(double amount, std::string const& unit) {
  for (auto const& [scale, word] :
       {std::pair{1e12, "trillion"}, std::pair{1e9, "billion"}, std::pair{1e6, "million"}}) {
    if (amount >= scale) {
      return fmt::format("{} {}", format_quantity(amount / scale, word), unit);
    }
  }
  return format_quantity(amount, unit);
}

/// A pair's benchmark id, with its version and recipe if that id has had several recipes.
std::string pair_label(platform_comparison const& compared, metric_pair const& pair) {
  auto const& work = pair.a.work;
  bool const is_shared = std::ranges::any_of(compared.pairs, [&](metric_pair const& other) {
    return other.a.work.benchmark_id == work.benchmark_id &&
           other.a.work.cohort.recipe_fingerprint != work.cohort.recipe_fingerprint;
  });
  return is_shared ? fmt::format("{} (version {}, {:.7})", work.benchmark_id,
                                 work.cohort.benchmark_version, work.cohort.recipe_fingerprint)
                   : work.benchmark_id;
}

/// Both sides of a pair, each with the name of its platform.
std::array<std::pair<std::string_view, work_figures const*>, 2> named_sides(
    platform_comparison const& compared, metric_pair const& pair) {
  return {{{compared.a.name, &pair.a.work}, {compared.b.name, &pair.b.work}}};
}

std::string platforms_table(platform_comparison const& compared) {
  table rows;
  for (auto const& [letter, side] : {std::pair{"A", &compared.a}, std::pair{"B", &compared.b}}) {
    auto const price =
        side->hourly_price ? fmt::format(", at ${} an hour", *side->hourly_price) : "";
    rows.add({letter, side->name, fmt::format("{}{}", fmt::join(side->devices, ", "), price)});
  }
  return rows.render();
}

std::string speed_table(platform_comparison const& compared) {
  table rows;
  rows.add({"BENCHMARK", "METRIC", "A", "B", "SPEED-UP", "ENGINE"});
  for (auto const& pair : compared.pairs) {
    auto const& [name, a, b] = pair;
    auto const weights = a.work.weights == b.work.weights
                             ? a.work.weights
                             : fmt::format("A {}, B {}", a.work.weights, b.work.weights);
    rows.add({pair_label(compared, pair), name, amount_of_work(a.rates.value, a.rates.unit),
              amount_of_work(b.rates.value, b.rates.unit), times_as_much(pair.speedup()),
              a.work.engine + (weights.empty() ? "" : "; weights: " + weights)});
  }
  return fmt::format("\nSpeed: B is {} as fast as A, by the geometric mean\n{}",
                     times_as_much(*compared.speedup), rows.render());
}

std::string figure_cell(figure_kind const& kind, std::optional<double> figure,
                        std::string const& work_unit) {
  if (!figure) {
    return "-";
  }
  return kind.unit_suffix == nullptr ? fmt::format("{:.0f}%", 100 * *figure)
                                     : amount_of_work(*figure, work_unit + kind.unit_suffix);
}

std::string figure_table(platform_comparison const& compared, figure_kind const& kind) {
  table rows;
  rows.add({"BENCHMARK", "METRIC", "A", "B", "B/A"});
  bool has_rows = false;
  std::set<std::string> reasons;
  for (auto const& pair : compared.pairs) {
    auto const a = kind.of(pair.a);
    auto const b = kind.of(pair.b);
    if (auto const& unit = pair.a.rates.work_unit; a || b) {
      has_rows = true;
      rows.add({pair_label(compared, pair), pair.metric, figure_cell(kind, a, unit),
                figure_cell(kind, b, unit), a > 0.0 && b ? times_as_much(*b / *a) : "-"});
    }
    for (auto const& [name, work] : named_sides(compared, pair)) {
      if (kind.needs != nullptr && !(work->*kind.needs).missing_reason.empty()) {
        reasons.insert(fmt::format("Missing on {}: {}\n", one_line(name),
                                   one_line((work->*kind.needs).missing_reason)));
      }
    }
  }
  return fmt::format("\n{}{}{}", kind.title,
                     has_rows ? '\n' + rows.render() : fmt::format(": {}\n", kind.if_absent),
                     fmt::join(reasons, ""));
}

std::string unpaired_table(platform_comparison const& compared) {
  table rows;
  rows.add({"BENCHMARK", "ONLY ON", "ENGINE", "WHY"});
  for (auto const& lone : compared.unpaired) {
    rows.add({lone.work.benchmark_id, lone.platform, lone.work.engine, lone.reason});
  }
  return compared.unpaired.empty() ? "" : "\nWithout a partner\n" + rows.render();
}

std::string comparison_notes(platform_comparison const& compared) {
  std::set<std::string> lines;
  for (auto const& pair : compared.pairs) {
    for (auto const& [name, work] : named_sides(compared, pair)) {
      for (auto const& note : work->notes) {
        lines.insert(fmt::format("{} on {}: {}.", pair_label(compared, pair), name, note));
      }
    }
  }
  auto all = compared.notes;
  all.insert(all.end(), lines.begin(), lines.end());
  std::ranges::transform(all, all.begin(), one_line);
  return all.empty() ? "" : fmt::format("\nnote: {}\n", fmt::join(all, "\nnote: "));
}

}  // namespace

std::string side_by_side_text(platform_comparison const& compared) {
  auto text = platforms_table(compared) +
              (compared.speedup ? speed_table(compared) : "\nThey have no work in common.\n");
  for (auto const& kind : figure_kinds) {
    text += compared.speedup ? figure_table(compared, kind) : "";
  }
  return printable(text + unpaired_table(compared) + comparison_notes(compared));
}

}  // namespace perflane
