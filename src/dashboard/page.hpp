#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "machine/lanes.hpp"
#include "record/record.hpp"
#include "store/store.hpp"

namespace perflane::dashboard {

/// The files of web/ and the chart library, joined by cmake/embed_dashboard.cmake. The data goes
/// between the two.
extern std::string_view const page_before_data;
extern std::string_view const page_after_data;

using run_filter = std::function<bool(record_summary const&)>;

/// All that the page shows of the chosen records: the Data of web/types.js. Every run is a point,
/// and only its failures, gains, latest pairs and a few other records are opened.
[[nodiscard]] json page_data(store const& records, lane_table const& lanes,
                             run_filter const& is_chosen, instant written);

/// One HTML file that needs nothing else. Whatever texts `data` holds, they stay data.
[[nodiscard]] std::string render_page(json const& data);

/// The record's `weights`, or the model that FastVideo loaded.
[[nodiscard]] std::string weights_of(record const& run);

/// A run's Detail, without its curves.
[[nodiscard]] json detail_of(record const& run);

/// The `samples` and `telemetry` of a run's Detail, which are most of its size.
[[nodiscard]] json curves_of(record const& run);

/// The SoakReport of a soak's record.
[[nodiscard]] json soak_detail_of(record const& soaked);

}  // namespace perflane::dashboard
