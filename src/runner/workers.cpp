#include "runner/workers.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runner/programs/command/invocation.hpp"
#include "support/json_text.hpp"
#include "runner/plain_case.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace perflane {
namespace {

constexpr std::string_view probe_name = "perflane-probe";

bool lists_unbuilt(fs::path const& file) { return file.string().ends_with(".unbuilt.json"); }

metric_spec parse_metric(json const& entry) {
  return {.name = entry.at("name"),
          .unit = entry.at("unit"),
          .better = direction_names.parse(entry.at("better").get<std::string>()).value(),
          .kind = metric_class_names.parse(entry.at("kind").get<std::string>()).value(),
          .gated = entry.at("gated"),
          .peak = entry.at("peak"),
          .peak_load = entry.at("peak_load"),
          .per_watt_of = entry.at("per_watt_of"),
          .energy_over = entry.at("energy_over")};
}

worker_answer parse_answer(json const& answer, fs::path const& worker, config const& asked) {
  if (answer.contains("error")) {
    auto const& error = answer.at("error");
    return {.problem = key_problem(asked.file.string(), error.at("key").get<std::string>(),
                                   error.at("problem").get<std::string>())};
  }
  workload_description about{.worker = worker, .family = answer.at("family")};
  if (answer.contains("needs")) {
    about.is_built = false;
    about.skip_reason = fmt::format("not built: install {} and run ./run again",
                                    answer.at("needs").get<std::string>());
    return {.description = about};
  }
  answer.at("params").get_to(about.params);
  answer.at("gpus").get_to(about.gpus);
  answer.at("features").get_to(about.features);
  answer.at("device_bytes").get_to(about.memory.device_bytes);
  answer.at("host_bytes").get_to(about.memory.host_bytes);
  answer.at("libraries").get_to(about.libraries);
  answer.at("engine").get_to(about.engine);
  answer.at("weights").get_to(about.weights);
  answer.at("skip_reason").get_to(about.skip_reason);
  // The workers of an older build, which `ab` may run, give none of these.
  answer.value("storage", json::object()).get_to(about.storage);
  answer.value("inputs", json::object()).get_to(about.inputs);
  about.uses_gpu_link = answer.value("uses_gpu_link", false);
  about.only_moves_data = answer.value("only_moves_data", false);
  for (auto const& entry : answer.at("metrics")) {
    about.metrics.push_back(parse_metric(entry));
  }
  return {.description = about};
}

/// A list of unbuilt workloads answers as their worker would: for its own, and null for others.
json ask_unbuilt(fs::path const& file, json const& requests) {
  auto const list = read_json(file, json_source::generated);
  auto const names = list.at("workloads").get<std::set<std::string>>();
  json reply{{"workloads", names}, {"answers", json::array()}};
  for (auto const& request : requests) {
    reply["answers"].push_back(names.contains(request.at("workload")) ? list : json{});
  }
  return reply;
}

json ask_worker(fs::path const& worker, json const& requests) {
  memory_file const input{to_text(requests)};
  auto const result =
      run_process({worker.string(), "--describe=" + input.path()}, std::chrono::minutes{1});
  if (!result.failure.empty()) {
    throw std::runtime_error{trimmed(result.failure + ". " + tail(result.errors, 500))};
  }
  return parse_json(result.output, "its answer", json_source::generated);
}

bool is_open(worker_answer const& answer) { return !answer.description && answer.problem.empty(); }

std::string broken_worker_hint(fs::path const& worker, std::exception const& error) {
  return fmt::format("\n  It may be in {}, which failed: {}", worker.string(), error.what());
}

worker_answer answer_for_plain_case(config const& asked, project_target const& target) {
  try {
    return {.description = describe_plain_case(asked, target)};
  } catch (input_error const& error) {
    return {.problem = error.what()};
  }
}

/// Fills in the open answers that are this target's, and gives the workloads that those still open
/// may have meant.
std::vector<std::string> ask_target(project const& owner, project_target const& target,
                                    std::span<config const> configs, json const& requests,
                                    std::span<worker_answer> answers) {
  if (target.name.empty()) {
    return {};
  }
  auto const reply = target.is_worker ? ask_worker(target.program, requests) : json{};
  bool may_be_meant = false;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (!is_open(answers[i]) || !owner.may_run(target, configs[i].file)) {
      continue;
    }
    if (target.is_worker && !reply.at("answers").at(i).is_null()) {
      answers[i] = parse_answer(reply.at("answers").at(i), target.program, configs[i]);
    } else if (!target.is_worker && configs[i].workload_id == target.name) {
      answers[i] = answer_for_plain_case(configs[i], target);
    }
    if (auto& about = answers[i].description) {
      about->libraries.merge(owner.toolchain_for(configs[i].gpus));
    }
    may_be_meant = may_be_meant || is_open(answers[i]);
  }
  if (!may_be_meant) {
    return {};
  }
  return target.is_worker ? reply.at("workloads").get<std::vector<std::string>>()
                          : std::vector{target.name};
}

std::vector<fs::path> worker_files_in(fs::path const& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (auto const& entry : fs::directory_iterator{folder, absent}) {
    auto const& file = entry.path();
    if (file.filename().string().starts_with("perflane-") && entry.is_regular_file() &&
        (lists_unbuilt(file) || ::access(file.c_str(), X_OK) == 0)) {
      files.push_back(fs::absolute(file));
    }
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> extra_worker_folders() {
  auto folders = split(environment("PERFLANE_WORKERS"), ':');
  for (auto const& folder : folders) {
    if (!fs::is_directory(folder)) {
      throw input_error{fmt::format("PERFLANE_WORKERS names {}, which is not a folder", folder)};
    }
  }
  return folders;
}

/// `workloads` are those on offer, of which "command" needs no worker.
std::string not_offered(std::string const& id, std::vector<std::string> const& workloads) {
  return fmt::format("is \"{}\", which no worker offers; {}", id,
                     workloads.size() == 1 ? "build the workers with ./run, or write \"command\""
                                           : suggest(id, workloads));
}

}  // namespace

json worker_request(config const& benchmark) {
  json request{{"workload", benchmark.workload_id},
               {"prompt", benchmark.prompt()},
               {"folder", benchmark.file.parent_path().string()}};
  for (auto const* const key : {"params", "model", "init_kwargs", "generation_kwargs"}) {
    request[key] = benchmark.section(key);
  }
  request["init_kwargs"]["num_gpus"] = benchmark.gpus;  // As FastVideo resolves it.
  if (benchmark.warmups) {
    request["warmups"] = *benchmark.warmups;
  }
  if (benchmark.samples) {
    request["samples"] = *benchmark.samples;
  }
  return request;
}

worker_catalog::worker_catalog() {
  if (auto const file = chosen_project_file()) {
    project_ = read_project(*file);
  }
  add_folders(extra_worker_folders());
  add_folders({install_root() / worker_folder});
}

worker_catalog::worker_catalog(fs::path const& root) {
  auto const file = find_project_file(root);
  if (file) {
    project_ = read_project(*file);
  }
  add_folders({(file ? install_root() : root) / worker_folder});
  add_folders(extra_worker_folders());
}

void worker_catalog::add_folders(std::vector<std::string> const& folders) {
  for (auto const& folder : folders) {
    for (auto const& file : worker_files_in(folder)) {
      // An earlier folder hides a later one's worker, as in PATH.
      if (std::ranges::find(files_, file.filename(), &fs::path::filename) == files_.end()) {
        files_.push_back(file);
      }
    }
  }
}

std::optional<fs::path> worker_catalog::probe() const {
  auto const found = std::ranges::find(files_, fs::path{probe_name}, &fs::path::filename);
  return found == files_.end() ? std::nullopt : std::optional{*found};
}

void worker_catalog::prefer(std::string const& family) {
  std::stable_partition(files_.begin(), files_.end(), [&](fs::path const& file) {
    return file.filename() == "perflane-" + family;
  });
}

std::vector<worker_answer> worker_catalog::describe(std::span<config const> configs) const {
  auto requests = json::array();
  for (auto const& benchmark : configs) {
    requests.push_back(worker_request(benchmark));
  }
  std::vector<worker_answer> answers(configs.size());
  std::ranges::transform(configs, answers.begin(), [](config const& file) {
    return is_command(file) ? describe_command(file) : worker_answer{};
  });
  std::vector<std::string> workloads{command_workload};
  std::string broken_workers;

  for (auto const& target : project_.targets) {
    try {
      std::ranges::move(ask_target(project_, target, configs, requests, answers),
                        std::back_inserter(workloads));
    } catch (std::exception const& error) {
      broken_workers += broken_worker_hint(target.program, error);
    }
  }
  for (auto const& file : files_) {
    if (file.filename() == probe_name || std::ranges::none_of(answers, is_open)) {
      continue;
    }
    try {
      auto const reply =
          lists_unbuilt(file) ? ask_unbuilt(file, requests) : ask_worker(file, requests);
      workloads.insert(workloads.end(), reply.at("workloads").begin(), reply.at("workloads").end());
      for (std::size_t i = 0; i < configs.size(); ++i) {
        if (auto const& answer = reply.at("answers").at(i);
            is_open(answers[i]) && !answer.is_null()) {
          answers[i] = parse_answer(answer, file, configs[i]);
        }
      }
    } catch (std::exception const& error) {
      broken_workers += broken_worker_hint(file, error);
    }
  }

  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (auto const& id = configs[i].workload_id; is_open(answers[i])) {
      answers[i].problem = key_problem(configs[i].file.string(), "workload_id",
                                       not_offered(id, workloads) + broken_workers);
      answers[i].worker_failed = !broken_workers.empty();
    }
  }
  return answers;
}

}  // namespace perflane
