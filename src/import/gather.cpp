#include "import/gather.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/foreign_result.hpp"
#include "runner/measure.hpp"
#include "runner/suite.hpp"
#include "support/lookup.hpp"

namespace perflane {
namespace {

bool lacks_its_lane(saved_result const& result) {
  auto const engine = text_at(*result.identity, {"engine"});
  auto const gpu = text_at(*result.identity, {"gpu_type"});
  return !result.stored && (engine == "dgx-pixels" || engine == "gdx-suite") && gpu != "cpu" &&
         gpu != unknown_gpu;
}

void place_in_lane(saved_result& result, lane_table const& lanes) {
  auto identity = *result.identity;
  auto const gpu = text_at(identity, {"gpu_type"});
  identity["lane"] = lanes.lane_covering(gpu);
  result.identity = std::make_shared<json const>(std::move(identity));
  add_shares_of_peak(result.measured, gpu, lanes);
}

}  // namespace

gathered_results gather_results(std::span<std::string const> paths, provenance const& here,
                                notifier const& notify) {
  gathered_results found;
  std::set<fs::path> stems_read;
  std::vector<std::pair<fs::path, std::string>> passed_over;
  auto const read = [&](fs::path const& file, bool was_named) {
    try {
      std::ranges::move(read_results(file, here, notify), std::back_inserter(found.results));
      stems_read.insert(file.parent_path() / file.stem());
    } catch (companion_file const& error) {
      passed_over.emplace_back(file, error.what());
    } catch (unknown_format const& error) {
      if (was_named) {
        found.problems.emplace_back(error.what());
      } else {
        passed_over.emplace_back(fs::path{}, error.what());
      }
    } catch (input_error const& error) {
      found.problems.emplace_back(error.what());
    }
  };
  for (auto const& path : paths) {
    if (std::error_code unreachable; !fs::is_directory(path, unreachable)) {
      read(path, true);
      continue;
    }
    try {
      auto const files = find_files(path, {".json", ".csv", ".tsv"});
      if (files.empty()) {
        found.problems.push_back(path + ": holds no results: it has no .json, .csv or .tsv file");
      }
      std::ranges::for_each(files, [&](fs::path const& file) { read(file, false); });
    } catch (fs::filesystem_error const& error) {
      found.problems.push_back(fmt::format("{}: cannot be read: {}", path, error.code().message()));
    }
  }
  for (auto const& [companion, message] : passed_over) {
    auto const name = companion.string();
    bool const was_read_with_its_results = stems_read.contains(name.substr(0, name.rfind('_')));
    if (found.results.empty()) {
      found.problems.push_back(message);
    } else if (!was_read_with_its_results) {
      notify("Passed over " + message);
    }
  }
  return found;
}

void place_in_lanes(std::span<saved_result> results, fs::path const& configs) {
  if (std::ranges::none_of(results, lacks_its_lane)) {
    return;
  }
  auto const lanes = load_lanes(configs);
  for (auto& result : results) {
    if (lacks_its_lane(result)) {
      place_in_lane(result, lanes);
    }
  }
}

}  // namespace perflane
