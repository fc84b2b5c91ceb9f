// fio's JSON output. The clones of a job ran side by side, so they add up to one result.

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "formats/csv/cells.hpp"
#include "formats/foreign_result.hpp"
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

/// The options that define a job's work, each under one spelling.
std::map<std::string, std::string> fio_params(json_field const& root, json_field const& job) {
  std::map<std::string, std::string> options;
  for (auto const& section : {root.section("global options"), job.section("job options")}) {
    for (auto const& option : section.members()) {
      auto name = option.key() == "readwrite" ? "rw" : option.key();
      if (!is_fio_placement(name)) {
        options[name == "blocksize" ? "bs" : name] =
            option.value().is_string() ? lower_case(trimmed(option.text())) : option.value().dump();
      }
    }
  }
  return options;
}

struct fio_job {
  std::string name;
  std::string host;  // In client/server mode.
  json group;
  std::map<std::string, std::string> params;
  std::vector<json_field> clones;

  [[nodiscard]] std::string option(std::string const& key) const {
    return params.contains(key) ? params.at(key) : "";
  }
};

std::vector<fio_job> fio_jobs(json_field const& root) {
  std::vector<fio_job> jobs;
  for (auto const& entry :
       root.require(root.find("client_stats") ? "client_stats" : "jobs", "[]").items()) {
    fio_job const job{.name = entry.require("jobname", R"("read")").text(),
                      .host = entry["hostname"].as_text(),
                      .group = entry["groupid"].value(),
                      .params = fio_params(root, entry)};
    if (job.name == "All clients") {
      continue;
    }
    auto const same = std::ranges::find_if(jobs, [&](fio_job const& other) {
      return other.name == job.name && other.host == job.host && other.group == job.group &&
             other.params == job.params;
    });
    (same == jobs.end() ? jobs.emplace_back(job) : *same).clones.push_back(entry);
  }
  return jobs;
}

/// Adds the readings of one direction. It gates IOPS for random access, and else bandwidth.
void add_fio_direction(measurement& measured, fio_job const& job, std::string const& way) {
  double iops = 0;
  double bytes_per_s = 0;
  double in_flight_ns = 0;
  double worst_p99_ns = 0;
  for (auto const& clone : job.clones) {
    if (auto const side = clone.find(way)) {
      auto const rate = side->require("iops", "1000").amount();
      auto const bytes = side->find("bw_bytes");
      iops += rate;
      bytes_per_s += bytes ? bytes->amount() : 1024 * side->require("bw", "4000").amount();
      in_flight_ns += rate * (*side)["lat_ns"]["mean"].as_number().value_or(0);
      auto const p99 = (*side)["clat_ns"]["percentile"]["99.000000"].as_number();
      worst_p99_ns = std::max(worst_p99_ns, p99.value_or(0));
    }
  }
  if (iops == 0) {
    return;
  }
  bool const is_random = job.option("rw").starts_with("rand");
  auto const latency = [&](char const* name, double nanoseconds) {
    return foreign_reading({.name = way + name, .unit = "s", .gated = false}, nanoseconds, 1e-9);
  };
  measured.readings.insert(
      measured.readings.end(),
      {foreign_reading({way + "_iops", "IOPS", better::higher, metric_kind::storage, is_random},
                       iops),
       foreign_reading({way + "_gbps", "GB/s", better::higher, metric_kind::storage, !is_random},
                       bytes_per_s / 1e9),
       latency("_latency_s", in_flight_ns / iops), latency("_p99_latency_s", worst_p99_ns)});
}

std::string fio_failure(fio_job const& job) {
  for (auto const& clone : job.clones) {
    auto const error = clone.find("error");
    if (auto const code = error ? static_cast<int>(std::min(error->amount(), 1e6)) : 0; code != 0) {
      bool const may_be_unaligned = code == EINVAL && job.option("direct") == "1";
      return fmt::format(
          "fio's job ended with error {} ({}){}", code, std::generic_category().message(code),
          may_be_unaligned ? ": direct I/O needs a block size that is a multiple of the drive's "
                             "sector, and a file system that offers it"
                           : "");
    }
  }
  return {};
}

/// The depth that most I/Os saw, which a synchronous engine keeps at 1 whatever `iodepth` asks.
std::string fio_depth_reached(json_field const& clone) {
  auto const levels = clone.section("iodepth_level").members();
  auto const commonest = std::ranges::max_element(levels, {}, &json_field::amount);
  return commonest == levels.end() ? "not reported" : commonest->key();
}

measurement fio_measurement(fio_job const& job) {
  measurement measured{.machine_id = job.host};
  if (auto const failure = fio_failure(job); !failure.empty()) {
    measured.failure = run_failure{.text = failure};
    return measured;
  }
  for (auto const* const way : {"read", "write", "trim", "mixed"}) {
    add_fio_direction(measured, job, way);
  }
  if (measured.readings.empty()) {
    measured.failure = run_failure{.text = "fio's job did no I/O"};
  }
  bool const is_direct = job.option("direct") == "1" || job.option("buffered") == "0";
  measured.notes = {{"depth_reached", fio_depth_reached(job.clones.front())},
                    {"io", is_direct ? "direct" : "buffered, so it may have timed the page cache"}};
  return measured;
}

json fio_hardware(json_field const& root) {
  std::vector<std::string> disks;
  for (auto const& disk : root["disk_util"].value()) {
    disks.push_back(json_field{disk}["name"].as_text());
  }
  std::ranges::sort(disks);
  return {{"device_type", "storage"}, {"disks", disks}};
}

std::optional<instant> fio_time(json_field const& root) {
  auto const written = root.find(root.find("timestamp_ms") ? "timestamp_ms" : "timestamp");
  auto const time = written ? time_of_count(written->amount()) : std::nullopt;
  if (written && !time) {
    written->expected("a Unix time");
  }
  return time;
}

std::vector<run_result> read_fio(result_source const& source) {
  auto const& root = source.root;
  auto const time = fio_time(root);
  std::vector<run_result> results;
  std::map<std::pair<std::string, std::string>, int> namesakes;
  for (auto const& job : fio_jobs(root)) {
    auto const place = ++namesakes[{job.name, job.host}];
    auto& result = results.emplace_back(foreign_result(
        {.benchmark_id = "fio-" + job.name + (place > 1 ? fmt::format("-{}", place) : ""),
         .family = "storage",
         .engine = "fio",
         .gpu_type = "cpu",
         .hardware_profile = fio_hardware(root),
         .software_profile = json{{"version", root["fio version"].value()}},
         .environment = json{{"host_name", or_null(job.host)}}},
        json(job.params), source.here));
    result.measured = fio_measurement(job);
    set_time(result, time);
  }
  return results;
}

/// On standard output, fio's report may lie between its notes, its plain report and, with
/// --status-interval, earlier reports.
std::optional<std::string_view> last_fio_report(std::string_view text) {
  auto const key = text.rfind(R"("fio version")");
  auto const start = key == std::string_view::npos ? key : text.rfind('{', key);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  auto const end = text.find("\n}", key);
  return text.substr(start, end == std::string_view::npos ? end : end + 2 - start);
}

}  // namespace

result_format fio_format() {
  return {.name = "fio",
          .file_type = "JSON",
          .recognises = [](result_source const& source) { return source.has("fio version"); },
          .read = read_fio,
          .find_json = last_fio_report};
}

}  // namespace perflane
