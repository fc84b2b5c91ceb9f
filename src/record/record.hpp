#pragma once

#include <array>
#include <compare>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/clock.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace perflane {

inline constexpr int perflane_schema = 1;

/// The fields at the top of every record that FastVideo's tools read as metrics.
inline constexpr std::array fastvideo_metrics{
    "latency", "throughput", "memory", "text_encoder_time_s", "dit_time_s", "vae_decode_time_s"};

/// Results compare only when all six are equal, as text.
struct cohort {
  std::string workload_id;
  std::string variant_id;
  std::string benchmark_version;
  std::string recipe_fingerprint;
  std::string hardware_profile_id;
  std::string software_profile_id;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted <=>.
  auto operator<=>(cohort const&) const = default;

  [[nodiscard]] bool is_complete() const;
  /// Whether both claim to be the same work, on any machine.
  [[nodiscard]] bool names_same_work(cohort const& other) const;
};

/// Reads the six fields from the top of a record. One that is absent is empty.
[[nodiscard]] cohort cohort_in(json const& document);

/// Which physical machine a record is from: its GPU's UUID, else its host's name, else empty.
[[nodiscard]] std::string unit_in(json const& document);

/// A stored result, ours or FastVideo's: the whole document, and the parts that the gate reads.
struct record {
  shared_json document;
  std::string benchmark_id;
  instant time;  ///< The oldest possible when the timestamp is missing or bad.
  perflane::cohort cohort;
  std::map<std::string, double> values;  ///< The metrics that were really measured.
  std::string unit;                      ///< As unit_in gives it.
  bool success = true;
  bool eligible = false;           ///< May be part of a baseline.
  bool is_anchor = false;          ///< Seeded or accepted.
  bool restarts_baseline = false;  ///< The first record of an accepted shift.

  /// A field at the top of the document as text; empty when it is absent.
  [[nodiscard]] std::string text(std::string const& key) const;

  /// Whether both hold one run. A time alone cannot tell, as some formats keep only seconds.
  [[nodiscard]] bool is_same_run(record const& other) const;
};

/// A JSON array.
[[nodiscard]] json documents_of(std::span<record const> records);

/// Throws input_error, with `name`, for what is no record or has a newer schema.
[[nodiscard]] record parse_record(json document, std::string const& name);

}  // namespace perflane
