#include "runner/catalog.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "runner/programs/programs.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

constexpr std::string_view probe_name = "perflane-probe";

bool is_open(config_answer const& answer) { return !answer.description && answer.problem.empty(); }

/// What a program has been asked, or will be once its offer is wanted.
struct question {
  std::shared_ptr<program const> candidate;
  fs::path file;
  project_target const* target;  ///< Set for a program of the project.
  std::future<program_offer> offer;
};

/// Takes the offers of one program after another, until each config has an answer.
struct program_search {
  std::span<config const> configs;
  project const* owner;
  std::vector<config_answer> answers = std::vector<config_answer>(configs.size());
  std::vector<std::string> workloads;  ///< What the configs that are still open may have meant.
  std::string broken_workers;

  std::vector<question> questions;

  /// With `at_once` the program starts now, beside the others, though its offer may go unused.
  void ask(std::shared_ptr<program const> const& candidate, fs::path const& file,
           project_target const* target = nullptr, bool at_once = false) {
    questions.push_back({candidate, file, target,
                         std::async(at_once ? std::launch::async : std::launch::deferred,
                                    &program::describe, candidate, configs)});
  }

  void take_offers() {
    for (auto& asked : std::exchange(questions, {})) {
      try {
        if (std::ranges::any_of(answers, is_open)) {
          take(asked.offer.get(), asked);
        }
      } catch (std::exception const& error) {
        broken_workers +=
            fmt::format("\n  It may be in {}, which failed: {}", asked.file.string(), error.what());
      }
    }
  }

  void take(program_offer const& offer, question const& asked) {
    auto const* const target = asked.target;
    bool may_be_meant = false;
    for (std::size_t i = 0; i < configs.size(); ++i) {
      if (!is_open(answers[i]) ||
          (target != nullptr && !owner->may_run(*target, configs[i].file))) {
        continue;
      }
      answers[i] = offer.answers.at(i);
      may_be_meant = may_be_meant || is_open(answers[i]);
      if (auto& about = answers[i].description) {
        about->program = asked.candidate;
        about->program_file = asked.file;
        if (target != nullptr) {
          about->libraries.merge(owner->toolchain_for(configs[i].gpus));
        }
      }
    }
    if (may_be_meant) {
      workloads.insert(workloads.end(), offer.workloads.begin(), offer.workloads.end());
    }
  }
};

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

/// The error for an unknown `workload_id`. With no worker built, "command" is the only one on
/// offer.
std::string not_offered(std::string const& id, std::vector<std::string> const& workloads) {
  return fmt::format("is \"{}\", which no worker offers; {}", id,
                     workloads.size() == 1 ? "build the workers with ./run, or write \"command\""
                                           : suggest(id, workloads));
}

}  // namespace

worker_catalog::worker_catalog() {
  if (auto const file = project_at_hand()) {
    project_ = read_project(*file);
  }
  add_folders(extra_worker_folders());
  add_folders({install_root() / worker_folder});
}

worker_catalog::worker_catalog(fs::path const& root,
                               std::function<fs::path(fs::path const&)> const& place) {
  auto const file = find_project_file(root);
  if (file) {
    project_ = read_project(*file);
  }
  add_folders({(file ? install_root() : root) / worker_folder});
  for (auto const& folder : extra_worker_folders()) {
    add_folders({place ? place(folder).string() : folder});
  }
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

std::vector<config_answer> worker_catalog::describe(std::span<config const> configs) const {
  program_search search{configs, &project_};
  search.ask(make_command_program(), {});
  // Workers come last, since only they are started to answer.
  for (bool const is_worker : {false, true}) {
    for (auto const& target : project_.targets) {
      if (!target.name.empty() && target.is_worker == is_worker) {
        search.ask(is_worker ? make_worker_program(target.program) : make_gbench_program(target),
                   target.program, &target);
      }
    }
  }
  search.take_offers();
  // More configs than there are workers need most of them, and each takes long to load.
  bool const needs_most = std::ranges::count_if(search.answers, is_open) > std::ssize(files_);
  for (auto const& file : files_) {
    if (file.filename() != probe_name) {
      search.ask(make_worker_program(file), file, nullptr, needs_most);
    }
  }
  search.take_offers();
  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (auto& answer = search.answers[i]; is_open(answer)) {
      answer.problem = key_problem(
          configs[i].file.string(), "workload_id",
          not_offered(configs[i].workload_id, search.workloads) + search.broken_workers);
      answer.worker_failed = !search.broken_workers.empty();
    }
  }
  return search.answers;
}

}  // namespace perflane
