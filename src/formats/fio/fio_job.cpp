#include "formats/fio/fio_job.hpp"

#include <algorithm>
#include <array>

#include "formats/fio/fio_text.hpp"
#include "formats/foreign_result.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// Whether an option says where a job runs or how it is reported, and not what it does.
bool is_fio_placement(std::string const& option) {
  constexpr std::array<std::string_view, 13> options{
      "name",    "description", "filename",        "filename_format",   "directory",
      "opendir", "stonewall",   "group_reporting", "wait_for_previous", "new_group",
      "cpumask", "unlink",      "percentile_list"};
  return std::ranges::find(options, option) != options.end() || option.starts_with("cpus_") ||
         option.starts_with("numa_") || option.starts_with("log_") || option.ends_with("_log") ||
         option.ends_with("_percentiles");
}

std::string fio_option_name(std::string const& written) {
  if (written == "readwrite") {
    return "rw";
  }
  return written == "blocksize" ? "bs" : written;
}

/// The global options that define work and have several values. fio joins all [global] sections
/// into one object, so its report does not tell which value a job had.
option_values disputed_options(std::string_view report) {
  option_values all;
  for (auto const& [name, value] : fio_global_options(report)) {
    all[fio_option_name(name)].push_back(lower_case(trimmed(value)));
  }
  std::erase_if(all, [](auto const& entry) {
    auto const& [name, values] = entry;
    return is_fio_placement(name) || std::ranges::count(values, values[0]) == std::ssize(values);
  });
  return all;
}

fio_job read_fio_job(json_field const& root, json_field const& entry,
                     option_values const& disputed) {
  auto const globals = root.section("global options");
  auto const own = entry.section("job options");
  fio_job job{.name = entry.require("jobname", R"("read")").text(),
              .host = entry["hostname"].as_text(),
              .group = entry["groupid"].value(),
              .disputed = disputed,
              .lists_options = root.find("global options") || entry.find("job options")};
  for (auto const* const section : {&globals, &own}) {
    for (auto const& option : section->members()) {
      auto const name = fio_option_name(option.key());
      if (section == &own) {
        job.disputed.erase(name);
      }
      if (!is_fio_placement(name) && !job.disputed.contains(name)) {
        job.params[name] =
            option.value().is_string() ? lower_case(trimmed(option.text())) : option.value().dump();
      }
      if (name == "group_reporting") {
        job.is_group = option.spelled() != "0";
      }
    }
  }
  if (auto const owner = own["name"].as_text(); !owner.empty() && owner != job.name) {
    job.options_owner = owner;
  }
  return job;
}

}  // namespace

json fio_job::work() const {
  json all(params);
  if (!disputed.empty()) {
    all["repeated_globals"] = sha256_hex(json(disputed).dump()).substr(0, 12);
  }
  return all;
}

std::vector<fio_job> fio_jobs(json_field const& root, std::string_view report) {
  auto const disputed = disputed_options(report);
  std::vector<fio_job> jobs;
  std::map<std::array<std::string, 3>, std::size_t> index_of;
  for (auto const& entry :
       root.require(root.find("client_stats") ? "client_stats" : "jobs", "[]").items()) {
    auto const job = read_fio_job(root, entry, disputed);
    if (job.name == "All clients") {
      continue;
    }
    auto const [place, is_new] =
        index_of.try_emplace({job.name, job.host, job.signature()}, jobs.size());
    (is_new ? jobs.emplace_back(job) : jobs[place->second]).clones.push_back(entry);
    require_room_for(jobs.size(), root);
  }
  return jobs;
}

}  // namespace perflane
