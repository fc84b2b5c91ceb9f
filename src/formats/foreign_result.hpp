#pragma once

// What the readers of other tools' files share.

#include "formats/format.hpp"

namespace perflane {

/// The `gpu_type` of a result whose file names no GPU.
inline constexpr char const* unknown_gpu = "unknown";
inline constexpr double gigabytes_per_gibibyte = 1.073741824;

/// Sets the result's time. Without one the result is undated, and takes the present time.
void set_time(run_result& result, std::optional<instant> time);
/// Sets the result's time from the document's `timestamp`.
void set_time(run_result& result, json_field const& root);

/// Adds the engine to the software profile, and derives the cohort from the benchmark id, the
/// recipe and the profiles. These files have no benchmark_version to raise, so the variant is the
/// start of the recipe's fingerprint, and changed work starts afresh.
void derive_cohort(identity& subject);

/// A result with the cohort that follows from the benchmark id, engine and profiles of `subject`.
/// `params` define the work and nothing else, so that it has one recipe on every machine.
[[nodiscard]] run_result foreign_result(identity subject, json const& params,
                                        provenance const& origin);

/// The identity of a result on one GPU. With all three figures, its hardware profile is the one
/// that our own run on that GPU gets.
[[nodiscard]] identity foreign_gpu_identity(std::string const& name,
                                            std::optional<double> memory_gib,
                                            std::string const& compute_capability);

/// The first GPU of the hardware profile. Its value is null if there is none.
[[nodiscard]] json_field first_gpu_of(identity const& subject);

/// A whole number as an integer, so that 3 and 3.0 make one recipe.
[[nodiscard]] json plain_number(double number);

/// A file's figure times `scale`, or why there is none. These tools write 0 for "not available".
[[nodiscard]] sensor_reading foreign_figure(std::optional<double> written, double scale = 1.0);

/// A reading of foreign_figure(written, scale).
[[nodiscard]] reading foreign_reading(metric spec, std::optional<double> written,
                                      double scale = 1.0);

}  // namespace perflane
