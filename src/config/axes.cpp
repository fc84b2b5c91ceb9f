#include "config/axes.hpp"

#include <set>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/canonical_json.hpp"

namespace perflane {
namespace {

std::string id_suffix(json_field const& axis, json const& value) {
  return '-' + (value.is_string() ? value.get<std::string>() : axis.key() + canonical_text(value));
}

void check_axis(json_field const& axis, json_field const& params) {
  if (params.value().contains(axis.key())) {
    axis.fail("is also in params; keep it in one place");
  }
  std::set<std::string> suffixes;
  for (auto const& item : axis.items()) {
    if (item.value().is_structured() || item.value().is_null()) {
      item.expected("a number, a text, true or false");
    }
    if (!suffixes.insert(id_suffix(axis, item.value())).second) {
      item.fail("repeats an earlier value; remove it");
    }
  }
  if (suffixes.empty()) {
    axis.fail("is empty; list at least one value");
  }
}

}  // namespace

std::vector<json> expand_axes(json_field const& root) {
  auto const axes = root.section("axes");
  std::size_t count = 1;
  for (auto const& axis : axes.members()) {
    count *= axis.value().size();
    if (count > max_axis_points) {
      axes.fail(
          fmt::format("has more than the limit of {} points; split the config", max_axis_points));
    }
    check_axis(axis, root.section("params"));
  }

  std::vector<json> points(1, root.value());
  points.front().erase("axes");
  if (count > 1 && count * points.front().dump().size() > max_expanded_mib << 20U) {
    axes.fail(
        fmt::format("makes {} copies of this config, together past the limit of {} MiB; "
                    "shorten or split it",
                    count, max_expanded_mib));
  }
  for (auto const& axis : axes.members()) {
    std::vector<json> longer;
    for (auto const& point : points) {
      for (auto const& value : axis.value()) {
        auto& added = longer.emplace_back(point);
        added["params"][axis.key()] = value;
        for (auto const* const id : {"benchmark_id", "variant_id"}) {
          added[id].get_ref<std::string&>() += id_suffix(axis, value);
        }
      }
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace perflane
