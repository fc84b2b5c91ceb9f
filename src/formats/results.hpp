#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gate/policy.hpp"
#include "record/provenance.hpp"

namespace perflane {

/// A result read from a file, ready to be judged.
struct saved_result {
  shared_json identity;
  provenance origin;
  instant time;
  measurement measured;
  policy limits;
  /// The file's own record, where it holds a verdict already.
  std::optional<record> stored;
};

/// Reads our records, FastVideo's raw or normalized results, an array of any of those, or Google
/// Benchmark's JSON, and tells which by the content. What a file does not say of its origin comes
/// from `here`. A case that skipped itself is only told to `notify`. Throws input_error.
[[nodiscard]] std::vector<saved_result> read_results(
    fs::path const& file, provenance const& here,
    std::function<void(std::string const&)> const& notify);

/// The fields of a record or result that say what ran on what.
[[nodiscard]] json identity_in(json const& document);

// One for each format.
[[nodiscard]] saved_result result_of_record(json_field const& root);
[[nodiscard]] saved_result result_of_fastvideo(json_field const& root);
struct gbench_case;
[[nodiscard]] saved_result result_of_gbench(gbench_case const& timed, json const& context);

}  // namespace perflane
