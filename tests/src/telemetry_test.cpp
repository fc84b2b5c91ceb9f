#include "helpers/expectations.hpp"
#include "record/record_json.hpp"
#include "telemetry/nvml.hpp"
#include "telemetry/summary.hpp"

namespace perflane::test {
namespace {

/// A snapshot every half second at 300 W, whose power sensor lags at 200 W.
std::vector<snapshot> steady_series(std::size_t count) {
  std::vector<snapshot> series(count);
  for (std::size_t i = 0; i < count; ++i) {
    series[i].time_s = 0.5 * static_cast<double>(i);
    series[i].readings.fill({.missing_reason = "absent"});
    series[i][sensor::energy].value = 1000 + 300 * series[i].time_s;
    series[i][sensor::power].value = 200;
  }
  return series;
}

TEST(nvml, finds_a_gpu_by_uuid) {
  nvml const library{STAND_IN_NVML};
  EXPECT_EQ(library.read("GPU-busy")[sensor::power].value, 500);
  EXPECT_EQ(library.read("GPU-idle")[sensor::utilization].value, 0);
  EXPECT_EQ(library.read("GPU-busy")[sensor::memory_utilization].value, 37);
  EXPECT_EQ(library.free_bytes("GPU-busy"), 30'000'000'000);
  EXPECT_EQ(library.read("GPU-unknown")[sensor::power].missing_reason, "NVML: Not Found");
}

TEST(nvml, a_gb10_lacks_some_fields_and_keeps_the_rest) {
  nvml const library{STAND_IN_NVML};
  std::vector const series{library.read("GPU-spark")};
  auto const summary = as_json(summarize(series, series));
  EXPECT_EQ(summary["memory_clock_mhz"].dump(), R"({"value":null,"reason":"NVML: Not Supported"})");
  EXPECT_EQ(summary["memory_used_bytes"]["value"], nullptr);
  EXPECT_EQ(summary["ecc_corrected_errors"]["value"], nullptr);
  EXPECT_EQ(summary["power_w"]["value"], 80);
  EXPECT_EQ(summary["sm_clock_mhz"]["value"], 1980);
  EXPECT_FALSE(library.free_bytes("GPU-spark"));
}

TEST(nvml, may_be_absent) {
  nvml const library{"libnot-installed.so"};
  EXPECT_EQ(library.device_count(), 0);
  EXPECT_EQ(library.read("GPU-busy")[sensor::energy].missing_reason, "NVML is not installed");
}

TEST(telemetry, only_the_timed_span_counts) {
  auto const series = steady_series(10);
  auto const timed = during(series, 0.9, 3.1);
  EXPECT_EQ(timed.front().time_s, 1.0);
  EXPECT_EQ(timed.back().time_s, 3.0);
  EXPECT_EQ(as_json(summarize(timed, series))["energy_j"]["value"], 600);
  EXPECT_EQ(during(series, 1.1, 1.2).size(), 2);
  EXPECT_EQ(during(series, 99, 100).size(), 1);
}

TEST(telemetry, a_neighbour_precedes_our_program_and_computes_beside_it) {
  using percents = std::map<unsigned, double>;
  auto const share = [](std::vector<percents> const& moments) {
    auto series = steady_series(4);
    for (std::size_t i = 0; i < series.size(); ++i) {
      series[i].process_percents = moments.at(i);
    }
    return summarize(std::span{series}.subspan(1, 2), series).neighbours_percent;
  };
  EXPECT_EQ(share({{{1, 0}}, {{1, 40}, {2, 60}}, {{1, 0}, {2, 100}}, {}}), 20);
  EXPECT_EQ(share({{}, {{2, 50}, {3, 50}}, {{2, 50}, {3, 50}}, {{3, 0}}}), 0)
      << "two ranks of ours, one of which is slow to end";
  EXPECT_EQ(share({{{1, 0}}, {{1, 90}, {2, 0}}, {{1, 90}, {2, 0}}, {{1, 0}}}), std::nullopt)
      << "a server, and its client with an idle context";
}

TEST(telemetry, power_comes_from_the_counter_when_there_is_one) {
  auto series = steady_series(5);
  EXPECT_EQ(mean_power(series).value, 300);
  EXPECT_FALSE(mean_power(std::span{series}.first(2)).value);
  series.front()[sensor::energy].value.reset();
  EXPECT_EQ(mean_power(series).value, 200);
}

TEST(telemetry, names_every_throttle_reason_seen) {
  auto series = steady_series(3);
  series[0][sensor::throttle_reasons].value = 0x4;
  series[2][sensor::throttle_reasons].value = 0x40;
  EXPECT_EQ(as_json(summarize(series, series))["throttle_reasons"]["value"].dump(),
            R"(["power_cap","hardware_thermal"])");
}

TEST(telemetry, throttled_time_leaves_out_the_power_cap) {
  auto series = steady_series(6);
  EXPECT_EQ(as_json(summarize(series, series))["throttled_s"]["reason"], "absent");
  std::array const masks{0x1, 0x4, 0x4, 0x24, 0x80, 0x2};
  for (std::size_t i = 0; i < series.size(); ++i) {
    series[i][sensor::throttle_reasons].value = masks.at(i);
  }
  EXPECT_EQ(as_json(summarize(series, series))["throttled_s"].dump(),
            R"({"value":1.0,"power_capped_s":1.5,"span_s":2.5})");
}

TEST(telemetry, ecc_errors_count_outside_the_timed_span_too) {
  auto series = steady_series(6);
  series.front()[sensor::ecc_corrected].value = 0;
  series.back()[sensor::ecc_corrected].value = 3;
  EXPECT_EQ(as_json(summarize(during(series, 1, 2), series))["ecc_corrected_errors"].dump(),
            R"({"value":3.0,"min":0.0,"max":3.0})");
}

TEST(telemetry, a_series_keeps_gaps_and_drops_absent_sensors) {
  auto series = steady_series(3);
  series[1][sensor::power].value.reset();
  series[2][sensor::power].value = 210.26;
  EXPECT_EQ(
      as_json(telemetry_summary{.series = series_of(series, 0.1, time_span{0.4, 0.9})})["series"]
          .dump(),
      R"({"t_s":[0.0,0.4,0.9],"power_w":[200.0,null,210.3],"energy_j":[0.0,150.0,300.0],)"
      R"("timed_from_s":0.3,"timed_until_s":0.8})");
}

TEST(telemetry, a_long_series_is_thinned_and_keeps_its_ends) {
  auto const document =
      as_json(telemetry_summary{.series = series_of(steady_series(10'001), 0, std::nullopt)})
          .at("series");
  EXPECT_EQ(document["t_s"].size(), max_series_points);
  EXPECT_EQ(document["power_w"].size(), max_series_points);
  EXPECT_EQ(document["t_s"].front(), 0);
  EXPECT_EQ(document["t_s"].back(), 5000);
  EXPECT_EQ(document["timed_from_s"], nullptr);
}

}  // namespace
}  // namespace perflane::test
