#include "config/soak_length.hpp"

#include "support/json_field.hpp"

namespace perflane {

soak_length soak_length_in(json_field const& run_config) {
  soak_length given;
  if (auto const runs = run_config.find("soak_runs")) {
    given.runs = static_cast<int>(runs->integer(1, soak_length::most_runs));
  }
  if (auto const duration = run_config.find("soak_duration_s")) {
    given.duration_s = duration->amount();
    if (given.duration_s == 0.0) {
      duration->expected("the seconds for which to repeat the benchmark");
    }
  }
  return given;
}

soak_length soak_length_of(config const& benchmark) {
  return soak_length_in(
      json_field{*benchmark.document, benchmark.file.string()}.section("run_config"));
}

bool is_soaked(config const& benchmark) {
  return benchmark.tier == tier::soak && soak_length_of(benchmark).is_given();
}

}  // namespace perflane
