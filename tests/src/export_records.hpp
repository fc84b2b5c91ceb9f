#pragma once

// Records for the tests of `export`, and a way to read its files back as `import` does.

#include <algorithm>
#include <string>
#include <vector>

#include "formats/exported.hpp"
#include "helpers/expectations.hpp"
#include "helpers/scratch.hpp"
#include "import/importer.hpp"
#include "record/record_json.hpp"
#include "sample_records.hpp"

namespace perflane::test {

class exporting : public testing::Test {
 protected:
  /// A GEMM on a GB10, which has no memory readings, with JSON merge patches applied.
  static record spark_run(json const& patch = json::object()) {
    auto const base = json::parse(R"({
      "model_id": "gemm-fp16", "workload_id": "gemm", "lane": "gb10", "gpu_type": "NVIDIA GB10",
      "engine": "perflane", "comparison_status": "PASS", "comparison_status_reason": "Fine.",
      "timestamp": "2026-01-02T03:04:05+00:00", "recipe": {"params": {"precision": "fp16"}},
      "hardware_profile": {"gpus": [{"memory_gb": 120, "compute_capability": "12.1"}]},
      "metrics": {"tflops": {"value": 50, "samples": [100, 50, 20], "share_of_peak": 0.4},
                  "time_s": {"value": 0.5, "unit": "s", "better": "lower", "gated": false,
                             "samples": [0.25, 0.5, 1.25]}},
      "comparisons": [{"metric": "tflops", "rule": "baseline", "baseline": 51, "limit": 48}],
      "telemetry": {"source": "nvml", "energy_j": {"value": 180},
        "utilization_percent": {"value": 90, "max": 96}, "power_w": {"value": 80, "max": 91},
        "temperature_c": {"value": 60, "max": 61}, "sm_clock_mhz": {"value": 2400},
        "memory_used_bytes": {"reason": "Not Supported"},
        "series": {"t_s": [0, 1, 2, 3], "timed_from_s": 0.5, "timed_until_s": 3,
                   "utilization_percent": [0, 90, null, 96], "power_w": [10, 60, 80, 91]}}})");
    return edited(edited(run_of(50, 0), base), patch);
  }

  static std::string bytes_of(std::vector<exported_file> const& files, std::string const& ending) {
    auto const found =
        std::ranges::find_if(files, [&](auto const& file) { return file.name.ends_with(ending); });
    return found == files.end() ? "(no such file)" : found->bytes;
  }

  /// The files that the format with this option of `export` makes of the records.
  [[nodiscard]] std::vector<exported_file> exported(std::string_view option,
                                                    std::vector<record> const& records) const {
    auto const format = std::ranges::find_if(result_formats(), [&](result_format const& row) {
      return row.write != nullptr && row.option == option;
    });
    return format->write({records, records, &lanes, false, tell});
  }

  [[nodiscard]] std::string exported_text(std::string_view option,
                                          std::vector<record> const& records) const {
    return exported(option, records).at(0).bytes;
  }

  /// Writes all of `files`, and imports the one at `index`.
  [[nodiscard]] std::vector<record> read_back(std::vector<exported_file> const& files,
                                              std::size_t index = 0) const {
    for (auto const& file : files) {
      folder.write(file.name, file.bytes);
    }
    std::vector<record> records;
    for (auto const& result : read_results(folder / files.at(index).name, {}, tell)) {
      records.push_back(imported_record(result));
    }
    return records;
  }

  scratch_folder folder;
  lane_table lanes{folder.write("lanes.json", R"([{"name": "gb10", "covers": ["GB10"],
                                                   "devices": {"NVIDIA GB10": {"dram": 273}}}])")};
  std::string told;
  notifier tell = [this](std::string const& text) { told += text + '\n'; };
};

}  // namespace perflane::test
