#include "fleet/run_folder.hpp"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/store.hpp"
#include "support/environment.hpp"
#include "support/json_text.hpp"

namespace perflane {

static void map_fields(json_mapper& io, provenance& origin) {
  for (auto const& [key, member] : provenance_fields) {
    io.field(key, origin.*member);
  }
  io.field("commit_dirty", origin.commit_is_dirty);
  io.field("commit_subject", origin.commit_subject);
  io.field("repository_url", origin.repository_url);
}

}  // namespace perflane

namespace perflane::fleet {
namespace {

constexpr char const* plan_file = "plan.json";
constexpr char const* job_file = "job.txt";
constexpr char const* answer_file = "answer.json";
constexpr char const* absence_file = "absence.json";
constexpr char const* outcome_prefix = "result-";

constexpr std::array node_variables{"PERFLANE_CACHE",       "PERFLANE_LOCK",
                                    "PERFLANE_SCRATCH_DIR", "PERFLANE_TELEMETRY",
                                    "PERFLANE_HOST_LOAD",   "PERFLANE_WORKERS"};

void publish(fs::path const& file, std::string_view bytes) {
  if (!create_atomically(file, bytes)) {
    throw std::runtime_error{file.string() + " exists already"};
  }
}

void map_path(json_mapper& io, std::string const& key, fs::path& path) {
  auto text = path.string();
  io.field(key, text);
  if (io.is_reading()) {
    path = text;
  }
}

plan read_plan(fs::path const& folder) {
  auto const file = folder / plan_file;
  if (!fs::exists(file)) {
    throw input_error{fmt::format("{} is not the folder of a fleet's run: it has no {}",
                                  folder.string(), plan_file)};
  }
  auto const document = read_json(file, json_source::generated);
  json_field const root{document, file.string()};
  std::ignore = root.require("name", R"("perflane-1")");
  std::ignore = root.require("lane", R"("h100")");
  std::ignore = root.require("tier", R"("pr")");
  std::ignore = root.require("runs", "2").integer(1, 1000);
  std::ignore = root.require("nodes", R"(["gpu01"])").texts();
  auto wanted = read_as<plan>(root);
  std::erase_if(wanted.settings, [](auto const& setting) {
    return std::ranges::count(node_variables, setting.first) == 0;
  });
  return wanted;
}

}  // namespace

void map_fields(json_mapper& io, plan& wanted) {
  io.field("name", wanted.name);
  io.field("lane", wanted.lane);
  io.field("tier", wanted.tier, tier_names);
  io.field("pattern", wanted.pattern);
  io.field("runs", wanted.runs);
  map_path(io, "configs", wanted.configs);
  map_path(io, "project", wanted.project);
  io.field("nodes", wanted.nodes);
  map_path(io, "store", wanted.store);
  io.field("origin", wanted.origin);
  io.field("settings", wanted.settings);
}

void map_fields(json_mapper& io, ending& end) {
  io.field("state", end.state, node_state_names);
  io.field("reason", end.reason);
  io.field("results", end.outcomes, if_empty::omit);
}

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

void node_folder::add(outcome const& made, std::size_t number) const {
  publish(path_ / fmt::format("{}{:06}.json", outcome_prefix, number), to_text(as_json(made)));
}

outcome read_outcome(fs::path const& file) {
  return read_as<outcome>({read_json(file, json_source::generated), file.string()});
}

void node_folder::set_answer(ending const& answer) const {
  publish(path_ / answer_file, to_text(as_json(answer)));
}

void node_folder::set_absence(ending const& absence) const {
  publish(path_ / absence_file, to_text(as_json(absence)));
}

void node_folder::set_job(std::string const& id) const { publish(path_ / job_file, id); }

std::string node_folder::job() const { return read_system_file(path_ / job_file); }

// Files are listed, and not asked for by name: NFS remembers for a minute that a name was missing,
// but opening a folder makes it look again.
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

std::optional<ending> node_folder::end() const {
  auto const file = path_ / (has_answered() ? answer_file : absence_file);
  if (std::error_code unreadable; !fs::exists(file, unreadable)) {
    return std::nullopt;
  }
  auto const document = read_json(file, json_source::generated);
  json_field const root{document, file.string()};
  std::ignore = root.require("state", R"("ok")");
  return read_as<ending>(root);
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
  publish(path_ / plan_file, to_text(as_json(plan_)));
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
