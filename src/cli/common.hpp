#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "runner/suite.hpp"

namespace perflane::cli {

/// Writes a line to standard error, which leaves standard output to results.
void tell(std::string const& message);

void print_records(std::span<record const> records);

[[nodiscard]] fs::path store_folder(options const& given);
[[nodiscard]] fs::path configs_folder(options const& given);
[[nodiscard]] baseline_request request_for(options const& given, baseline_change change);

/// The benchmarks that the pattern picks. Throws input_error with every bad config's message, so
/// that nothing is measured until they are mended.
[[nodiscard]] std::vector<benchmark> chosen_benchmarks(options const& given,
                                                       worker_catalog const& workers,
                                                       lane_table const& lanes);

/// "Lane h100: NVIDIA H100 80GB HBM3", or that no GPU was found.
[[nodiscard]] std::string lane_line(machine const& target, lane_table const& lanes);

}  // namespace perflane::cli
