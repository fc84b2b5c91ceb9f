#include "runner/suite.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include <fmt/format.h>

#include "config/recipe.hpp"
#include "runner/discovery.hpp"
#include "runner/selection.hpp"
#include "support/error.hpp"
#include "support/search_pattern.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// The config files of all the folders, each once: one target's folder may lie inside another's.
std::set<fs::path> config_files(fs::path const& source) {
  std::set<fs::path> files;
  for (auto const& folder : config_folders(source)) {
    auto const found = config_files_in(folder);
    if (folder.filename() == "perflane-project.json") {
      throw input_error{fmt::format(
          "this project's benchmarks are listed by its build, and {} has none; build it, or give "
          "--project its build folder",
          folder.parent_path().string())};
    }
    if (found.empty() && folder == shipped_configs()) {
      throw input_error{
          "this perflane has no benchmarks of its own; run `perflane init` in your project, or "
          "give "
          "--configs"};
    }
    if (found.empty()) {
      throw input_error{
          fmt::format("{}: {}; check --configs and PERFLANE_CONFIGS", folder.string(),
                      fs::is_directory(folder) ? "holds no .json config" : "is not a folder")};
    }
    files.insert(found.begin(), found.end());
  }
  return files;
}

std::vector<std::string> labels_of(config const& file, std::string const& family,
                                   lane_table const& lanes) {
  auto labels = lanes_that_run(file, lanes);
  if (file.least_gpus() == 0) {
    labels.emplace_back("host");
  }
  if (file.gpus > 0) {
    labels.push_back(fmt::format("{}gpu", file.gpus));
  }
  labels.emplace_back(tier_names[file.tier]);
  labels.push_back(family);
  return labels;
}

[[noreturn]] void reject_key(config const& file, std::string_view key, std::string_view problem) {
  throw input_error{key_problem(file.file.string(), key, problem)};
}

void validate_limits(config const& file, workload_description const& workload) {
  std::vector<std::string> metrics;
  std::vector<std::string> limit_keys;
  for (auto const& metric : workload.metrics) {
    metrics.push_back(metric.name);
    limit_keys.push_back((metric.direction == better::higher ? "min_" : "max_") + metric.name);
  }
  auto const require_metric = [&](std::string const& metric, std::string const& parent,
                                  std::string const& key, std::vector<std::string> const& valid) {
    if (std::ranges::find(metrics, metric) == metrics.end()) {
      reject_key(file, parent + '.' + key,
                 fmt::format("names no metric of {}; {}", file.workload_id, suggest(key, valid)));
    }
  };
  for (auto const& block : file.thresholds) {
    for (auto const& limit : block.limits) {
      require_metric(limit.metric, "thresholds." + block.device, limit.key, limit_keys);
    }
  }
  for (auto const& entry : file.regression_thresholds) {
    require_metric(entry.first, "regression_thresholds", entry.first, metrics);
  }
}

/// Throws input_error for a param, a metric or a GPU count that the workload does not have.
void validate(config const& file, workload_description const& workload) {
  if (!workload.is_built) {
    return;
  }
  json_field{*file.document, file.file.string()}.section("params").allow_only(workload.params);
  if (!workload.metrics.empty()) {
    validate_limits(file, workload);
  }
  for (auto const& spec : workload.metrics) {
    if (!spec.sensor.empty() && !sensor_names.parse(spec.sensor)) {
      reject_key(
          file, "workload_id",
          fmt::format("has the metric {}, whose sensor is unknown; {}", spec.name,
                      suggest(spec.sensor, {sensor_names.all.begin(), sensor_names.all.end()})));
    }
  }
  if (file.gpus < workload.gpus || (file.gpus > 0 && workload.gpus == 0)) {
    reject_key(file, "run_config.required_gpus",
               fmt::format("comes to {}, but {} uses {} GPU(s); write \"required_gpus\": {}",
                           file.gpus, file.workload_id, workload.gpus, workload.gpus));
  }
}

/// Finds ids that would make two benchmarks share a test's name or spoil each other's history.
class id_register {
 public:
  void add(config const& added) {
    json_field const root{*added.document, added.file.string()};
    auto const [same_id, id_is_new] = by_id_.emplace(added.benchmark_id, &added);
    if (!id_is_new) {
      root.require("benchmark_id", "")
          .fail(fmt::format("is \"{}\", as in {}; rename one", added.benchmark_id,
                            same_id->second->file.string()));
    }
    auto const work =
        json::array({added.workload_id, added.variant_id, added.document->at("benchmark_version")});
    auto const [same_work, work_is_new] = by_work_.emplace(work.dump(), &added);
    if (!work_is_new && recipe_fingerprint(*same_work->second) != recipe_fingerprint(added)) {
      root.require("variant_id", "")
          .fail(fmt::format("is \"{}\", as in {}, whose work differs; give each its own",
                            added.variant_id, same_work->second->file.string()));
    }
  }

 private:
  std::map<std::string, config const*> by_id_;
  std::map<std::string, config const*> by_work_;
};

}  // namespace

void suite::require_sound() const {
  if (!problems.empty()) {
    throw input_error{problems.front().message};
  }
}

std::vector<std::string> suite::warnings(machine const& here) const {
  std::vector<std::string> all;
  for (auto const& device : unlisted_devices) {
    if (!contains_words(here.device_name(), device.words)) {
      all.push_back(device.warning);
    }
  }
  return all;
}

suite make_suite(std::span<config const> configs, worker_catalog const& workers,
                 lane_table const& lanes) {
  auto const answers = workers.describe(configs);
  auto const devices = lanes.device_names();
  id_register ids;
  suite made;
  std::map<fs::path, config_problem> problems;  // Each file's first problem.
  for (std::size_t i = 0; i < configs.size(); ++i) {
    auto const& about = answers[i].description;
    try {
      if (!about) {
        throw input_error{answers[i].problem};
      }
      auto file = configs[i];
      if (file.gpu_is_optional && !about->takes_any_machine) {
        file.gpu_is_optional = false;
        file.gpus = std::min(file.gpus, about->gpus);
      }
      validate(file, *about);
      made.unlisted_devices.merge(unlisted_devices_of(file, devices));
      ids.add(configs[i]);
      made.benchmarks.push_back({file, *about, labels_of(file, about->family, lanes)});
    } catch (input_error const& error) {
      problems.emplace(configs[i].file,
                       config_problem{configs[i].file, error.what(), answers[i].worker_failed});
    }
  }
  std::erase_if(made.benchmarks,
                [&](auto const& item) { return problems.contains(item.config.file); });
  for (auto const& [file, problem] : problems) {
    made.problems.push_back(problem);
  }
  return made;
}

cohort work_of(config const& file) {
  return {.workload_id = trimmed(file.workload_id),
          .variant_id = trimmed(file.variant_id),
          .benchmark_version = trimmed(json_field{*file.document}["benchmark_version"].spelled())};
}

unchecked_configs read_configs(fs::path const& configs_folder) {
  unchecked_configs read;
  for (auto const& file : config_files(configs_folder)) {
    try {
      std::ranges::move(read_config(file), std::back_inserter(read.configs));
    } catch (input_error const& error) {
      read.problems.push_back({file, error.what()});
    }
  }
  add_listed_cases(configs_folder, read);
  return read;
}

suite load_suite(fs::path const& configs_folder, worker_catalog const& workers,
                 lane_table const& lanes, std::string const& id_pattern) {
  auto read = read_configs(configs_folder);
  std::erase_if(read.problems, [&](config_problem const& problem) {
    return std::ranges::any_of(
               read.configs,
               [&](config const& file) { return writes_results_to(file, problem.file); }) &&
           !looks_like_config(problem.file);
  });
  auto const is_wanted = pattern_filter(id_pattern);
  std::erase_if(read.configs,
                [&](config const& file) { return !is_wanted(file.benchmark_id, {}); });
  auto loaded = make_suite(read.configs, workers, lanes);
  loaded.problems.insert(loaded.problems.begin(), read.problems.begin(), read.problems.end());
  return loaded;
}

std::function<bool(std::string const&, std::vector<std::string> const&)> pattern_filter(
    std::string const& pattern) {
  std::optional<search_pattern> expression;
  try {
    expression.emplace(pattern);
  } catch (input_error const&) {
    expression.reset();  // A name such as "sum<int(*)[2]>" is none, and is only looked for as text.
  }
  return [=](std::string const& id, std::vector<std::string> const& labels) {
    auto const matches = [&](std::string const& text) {
      return text.find(pattern) != std::string::npos || (expression && expression->is_in(text));
    };
    return matches(id) || std::ranges::any_of(labels, matches);
  };
}

bool names_results_of(std::string const& pattern, std::string const& benchmark_id) {
  auto unescaped = pattern.substr(pattern.starts_with('^') ? 1 : 0);
  std::erase(unescaped, '\\');
  return pattern.starts_with(benchmark_id + '/') || unescaped.starts_with(benchmark_id + '/');
}

std::vector<benchmark> matching(std::vector<benchmark> benchmarks, std::string const& pattern,
                                std::set<std::string> const& giving_results) {
  auto const is_chosen = pattern_filter(pattern);
  std::vector<benchmark> chosen;
  for (auto& item : benchmarks) {
    auto const& id = item.config.benchmark_id;
    if (is_chosen(id, item.labels)) {
      chosen.push_back(std::move(item));
    } else if (!needs_build(item.config) && item.workload.metrics.empty() &&
               (names_results_of(pattern, id) || giving_results.contains(id))) {
      chosen.emplace_back(std::move(item)).result_pattern = pattern;
    }
  }
  if (chosen.empty() && !pattern.empty()) {
    std::ignore =
        search_pattern{pattern};  // If it was meant as an expression, its fault is the cause.
    throw input_error{fmt::format(
        "no id or label matches \"{:.200}\"; `perflane list --all` shows them", pattern)};
  }
  return chosen;
}

}  // namespace perflane
