#include "fleet/run_folder.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_field.hpp"
#include "support/json_text.hpp"
#include "support/environment.hpp"

namespace perflane::fleet {
namespace {

constexpr char const* plan_file = "plan.json";
constexpr char const* job_file = "job.txt";
constexpr char const* answer_file = "answer.json";
constexpr char const* absence_file = "absence.json";
constexpr char const* outcome_prefix = "result-";

constexpr std::array node_variables{"PERFLANE_CACHE", "PERFLANE_LOCK", "PERFLANE_SCRATCH_DIR",
                                    "PERFLANE_TELEMETRY", "PERFLANE_WORKERS"};

void publish(fs::path const& file, std::string_view bytes) {
  if (!create_atomically(file, bytes)) {
    throw std::runtime_error{file.string() + " exists already"};
  }
}

json ending_json(ending const& end) {
  return {{"state", node_state_names[end.state]}, {"reason", end.reason}};
}

std::string text_or_empty(json_field const& root, std::string const& key) {
  auto const field = root.find(key);
  return field ? field->text() : "";
}

std::optional<provenance> planned_origin(json_field const& root) {
  auto const fields = root.find("origin");
  return fields ? std::optional{provenance_in(fields->value())} : std::nullopt;
}

std::map<std::string, std::string> planned_settings(json_field const& root) {
  std::map<std::string, std::string> settings;
  for (auto const* const name : node_variables) {
    if (auto const value = root.section("settings").find(name)) {
      settings[name] = value->text();
    }
  }
  return settings;
}

plan read_plan(fs::path const& folder) {
  auto const file = folder / plan_file;
  if (!fs::exists(file)) {
    throw input_error{fmt::format("{} is not the folder of a fleet's run: it has no {}",
                                  folder.string(), plan_file)};
  }
  auto const document = read_json(file, json_source::generated);
  json_field const root{document, file.string()};
  return {.name = root.require("name", "\"perflane-1\"").text(),
          .lane = root.require("lane", "\"h100\"").text(),
          .tier = root.require("tier", "\"pr\"").one_of(tier_names),
          .pattern = text_or_empty(root, "pattern"),
          .runs = static_cast<int>(root.require("runs", "2").integer(1, 1000)),
          .configs = text_or_empty(root, "configs"),
          .project = text_or_empty(root, "project"),
          .nodes = root.require("nodes", "[\"gpu01\"]").texts(),
          .store = text_or_empty(root, "store"),
          .origin = planned_origin(root),
          .settings = planned_settings(root)};
}

}  // namespace

std::map<std::string, std::string> settings_for_nodes() {
  std::map<std::string, std::string> settings;
  for (auto const* const name : node_variables) {
    if (auto const value = environment(name); !value.empty()) {
      settings[name] = value;
    }
  }
  return settings;
}

std::string new_run_name() {
  return fmt::format("perflane-{}-{:08x}", compact_timestamp(now(), 'T'), std::random_device{}());
}

void node_folder::add(outcome const& made, int number) const {
  publish(path_ / fmt::format("{}{:06}.json", outcome_prefix, number), to_text(to_json(made)));
}

outcome read_outcome(fs::path const& file) {
  return outcome_in(read_json(file, json_source::generated), file.string());
}

void node_folder::set_answer(ending const& answer, int outcomes) const {
  auto document = ending_json(answer);
  document["results"] = outcomes;
  publish(path_ / answer_file, to_text(document));
}

void node_folder::set_absence(ending const& absence) const {
  publish(path_ / absence_file, to_text(ending_json(absence)));
}

void node_folder::set_job(std::string const& id) const { publish(path_ / job_file, id); }

std::string node_folder::job() const { return read_system_file(path_ / job_file); }

// Listed, and not asked for by name: NFS remembers for a minute that a name was missing, but
// opening a folder makes it look again.
std::vector<fs::path> node_folder::files() const {
  try {
    std::vector<fs::path> found{fs::directory_iterator{path_}, fs::directory_iterator{}};
    std::ranges::sort(found);
    return found;
  } catch (fs::filesystem_error const& error) {
    throw input_error{fmt::format("cannot list {}: {}", path_.string(), error.code().message())};
  }
}

bool node_folder::has_answered() const {
  try {
    return std::ranges::count(files(), path_ / answer_file) > 0;
  } catch (input_error const&) {
    return false;
  }
}

std::optional<last_word> node_folder::end() const {
  auto const file = path_ / (has_answered() ? answer_file : absence_file);
  if (std::error_code unreadable; !fs::exists(file, unreadable)) {
    return std::nullopt;
  }
  auto const document = read_json(file, json_source::generated);
  json_field const root{document, file.string()};
  last_word word{
      {root.require("state", "\"ok\"").one_of(node_state_names), text_or_empty(root, "reason")}};
  if (auto const count = root.find("results")) {
    word.outcomes = static_cast<std::size_t>(count->integer(0, std::numeric_limits<int>::max()));
  }
  return word;
}

std::vector<fs::path> node_folder::outcome_files() const {
  auto found = files();
  std::erase_if(found, [](fs::path const& file) {
    return !file.filename().string().starts_with(outcome_prefix);
  });
  return found;
}

run_folder::run_folder(fs::path const& parent, fleet::plan wanted)
    : path_{fs::absolute(parent / wanted.name)}, plan_{std::move(wanted)} {
  publish(path_ / plan_file, to_text({{"name", plan_.name},
                                      {"lane", plan_.lane},
                                      {"tier", tier_names[plan_.tier]},
                                      {"pattern", plan_.pattern},
                                      {"runs", plan_.runs},
                                      {"configs", plan_.configs.string()},
                                      {"project", plan_.project.string()},
                                      {"nodes", plan_.nodes},
                                      {"store", plan_.store.string()},
                                      {"origin", plan_.origin ? to_json(*plan_.origin) : json{}},
                                      {"settings", plan_.settings}}));
  publish(script(), "#!/bin/sh\nexec \"$@\"\n");
  fs::create_directory(history());
  for (auto const& name : plan_.nodes) {
    node(name).create();
  }
}

run_folder::run_folder(fs::path const& path) : path_{fs::absolute(path)}, plan_{read_plan(path_)} {}

node_folder run_folder::node(std::string const& name) const {
  return node_folder{path_ / "nodes" / safe_file_name(name)};
}

}  // namespace perflane::fleet
