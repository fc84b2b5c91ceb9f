// fio's JSON output. The clones of a job ran side by side, so they add up to one result.

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <iterator>
#include <map>
#include <system_error>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv/cells.hpp"
#include "formats/fio/fio_job.hpp"
#include "formats/fio/fio_text.hpp"
#include "formats/foreign_result.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::array fio_directions{"read", "write", "trim", "mixed"};

/// Whether the job's options have it both read and write.
bool mixes_directions(fio_job const& job) {
  auto const mode = job.option("rw").substr(0, job.option("rw").find(':'));
  auto const is_all_or_none = [&](char const* key) {
    return job.option(key) == "0" || job.option(key) == "100";
  };
  return (mode == "rw" || mode == "readwrite" || mode == "randrw") &&
         !is_all_or_none("rwmixread") && !is_all_or_none("rwmixwrite") &&
         !job.params.contains("unified_rw_reporting");
}

/// A direction's `lat` or `clat` in nanoseconds, or 0 if it has none. fio 2 counts microseconds.
double fio_latency_ns(json_field const& side, std::string const& kind, bool is_p99) {
  bool const is_in_ns = side.find(kind + "_ns").has_value();
  auto const latency = side[is_in_ns ? kind + "_ns" : kind];
  auto const figure = is_p99 ? latency["percentile"]["99.000000"] : latency["mean"];
  return figure.as_number().value_or(0) * (is_in_ns ? 1 : 1e3);
}

/// Adds the readings of one direction. It gates IOPS for random access, and else bandwidth; both
/// where the options may not describe all of the job's I/O.
void add_fio_direction(measurement& measured, fio_job const& job, std::string const& way) {
  double iops = 0;
  double bytes_per_s = 0;
  double in_flight_ns = 0;
  double worst_p99_ns = 0;
  // A latency that one clone lacks is missing, and not that of the others.
  bool has_mean = true;
  bool has_p99 = true;
  for (auto const& clone : job.clones) {
    if (auto const side = clone.find(way)) {
      auto const rate = side->require("iops", "1000").amount();
      auto const bytes = side->find("bw_bytes");
      iops += rate;
      bytes_per_s += bytes ? bytes->amount() : 1024 * side->require("bw", "4000").amount();
      auto const mean_ns = fio_latency_ns(*side, "lat", false);
      auto const p99_ns = fio_latency_ns(*side, "clat", true);
      in_flight_ns += rate * mean_ns;
      worst_p99_ns = std::max(worst_p99_ns, p99_ns);
      has_mean = has_mean && (mean_ns > 0 || rate == 0);
      has_p99 = has_p99 && (p99_ns > 0 || rate == 0);
    }
  }
  if (iops == 0 && !(mixes_directions(job) && (way == "read" || way == "write"))) {
    return;
  }
  bool const is_random = job.option("rw").starts_with("rand");
  bool const gates_both = job.is_group || !job.options_owner.empty() || job.disputed.contains("rw");
  auto const rate = [&](char const* name, char const* unit, bool is_gated, double value) {
    return foreign_reading(
        {way + name, unit, better::higher, metric_kind::storage, is_gated || gates_both}, value);
  };
  auto const latency = [&](char const* name, double nanoseconds) {
    return foreign_reading({.name = way + name, .unit = "s", .gated = false}, nanoseconds, 1e-9);
  };
  measured.readings.insert(
      measured.readings.end(),
      {rate("_iops", "IOPS", is_random, iops), rate("_gbps", "GB/s", !is_random, bytes_per_s / 1e9),
       latency("_latency_s", has_mean && iops > 0 ? in_flight_ns / iops : 0),
       latency("_p99_latency_s", has_p99 ? worst_p99_ns : 0)});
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

std::string fio_caching(fio_job const& job) {
  if (!job.lists_options || job.disputed.contains("direct") || job.disputed.contains("buffered")) {
    return "unknown: the report does not say whether it was direct";
  }
  bool const is_direct = job.option("direct") == "1" || job.option("buffered") == "0";
  return is_direct ? "direct" : "buffered, so it may have timed the page cache";
}

/// What is wrong with the options that the report lists for a job; empty if nothing is.
std::string fio_options_note(fio_job const& job) {
  std::vector<std::string> parts;
  for (auto const& [name, values] : job.disputed) {
    parts.push_back(fmt::format("the global options repeat {} ({}), so the recipe leaves it out",
                                name, fmt::join(values, ", then ")));
  }
  if (!job.options_owner.empty()) {
    parts.push_back("it sums a group, and its options are only those of the last job, " +
                    job.options_owner);
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

measurement fio_measurement(fio_job const& job) {
  measurement measured{.machine_id = job.host};
  if (auto const failure = fio_failure(job); !failure.empty()) {
    measured.failure = run_failure{.text = failure};
    return measured;
  }
  for (auto const* const way : fio_directions) {
    add_fio_direction(measured, job, way);
  }
  if (measured.readings.empty()) {
    measured.failure = run_failure{.text = "fio's job did no I/O"};
  }
  measured.notes = {{"depth_reached", fio_depth_reached(job.clones.front())},
                    {"io", fio_caching(job)}};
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

/// When a report was printed, and how long fio had run by then, as far as it says.
struct fio_progress {
  std::optional<instant> time;
  std::optional<double> elapsed_s;  // Since fio started, rounded up.
  double runtime_s = 0;             // Of the longest I/O.

  /// Whether fio was started again after it printed `earlier`. With --status-interval one run
  /// prints several reports. Where they do not show that, they are two runs, so that neither is
  /// lost.
  [[nodiscard]] bool restarted_since(fio_progress const& earlier) const {
    bool const has_elapsed = elapsed_s && earlier.elapsed_s;
    auto const growth_s =
        has_elapsed ? *elapsed_s - *earlier.elapsed_s : runtime_s - earlier.runtime_s;
    if (!time || !earlier.time) {
      constexpr double jitter_s = 0.5;  // Between the lengths of two runs of one job.
      return growth_s < jitter_s;
    }
    constexpr double rounding_s = 2;
    auto const between_s = std::chrono::duration<double>{*time - *earlier.time}.count();
    bool const fits_between = runtime_s > 0 && runtime_s < between_s;
    return std::abs(between_s - growth_s) > rounding_s ||
           (has_elapsed ? growth_s <= 0 && fits_between : growth_s <= 0 || fits_between);
  }
};

struct fio_report {
  std::vector<run_result> results;
  fio_progress progress;

  /// Whether it is a later report of the same run, which counts all that `earlier` does.
  [[nodiscard]] bool supersedes(fio_report const& earlier) const {
    auto const work = [](run_result const& result) {
      auto const& subject = result.identity;
      return std::tie(subject.benchmark_id, subject.recipe, result.measured.machine_id);
    };
    return std::ranges::equal(results, earlier.results, {}, work, work) &&
           !progress.restarted_since(earlier.progress);
  }
};

/// Gives the jobs of a file their ids. Where one name stands for different work, the second is
/// "fio-NAME-2".
class fio_ids {
 public:
  std::string of(fio_job const& job) {
    auto& namesakes = places_[{job.name, job.host}];
    auto const place = namesakes.try_emplace(job.signature(), namesakes.size() + 1).first->second;
    return "fio-" + job.name + (place > 1 ? fmt::format("-{}", place) : "");
  }

 private:
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::size_t>> places_;
};

fio_report read_fio_report(json_field const& root, std::string_view text, fio_ids& ids,
                           provenance const& here) {
  fio_report report{.progress = {.time = fio_time(root)}};
  for (auto const& job : fio_jobs(root, text)) {
    auto& result = report.results.emplace_back(
        foreign_result({.benchmark_id = ids.of(job),
                        .family = "storage",
                        .engine = "fio",
                        .gpu_type = "cpu",
                        .hardware_profile = fio_hardware(root),
                        .software_profile = json{{"version", root["fio version"].value()}},
                        .environment = json{{"host_name", or_null(job.host)}}},
                       job.work(), here));
    result.measured = fio_measurement(job);
    if (auto const note = fio_options_note(job); !note.empty()) {
      result.measured.notes["options"] = note;
    }
    auto& progress = report.progress;
    set_time(result, progress.time);
    progress.elapsed_s = job.clones.front()["elapsed"].as_number();
    for (auto const* const way : fio_directions) {
      auto const runtime_ms = job.clones.front()[way]["runtime"].as_number().value_or(0);
      progress.runtime_s = std::max(progress.runtime_s, runtime_ms / 1e3);
    }
  }
  return report;
}

/// The results of every run in the file, each from its last report.
std::vector<run_result> read_fio(result_source const& source) {
  auto const name = source.file.string();
  bool const is_one_document = !source.root.value().is_null();
  std::vector<run_result> results;
  fio_ids ids;
  fio_report last;
  for (auto const text :
       is_one_document ? std::vector{source.json_text} : fio_reports(source.json_text)) {
    auto const document = is_one_document ? json{} : parse_json(text, name, json_source::generated);
    auto report = read_fio_report(is_one_document ? source.root : json_field{document, name}, text,
                                  ids, source.here);
    if (!report.supersedes(last)) {
      std::ranges::move(last.results, std::back_inserter(results));
    }
    last = std::move(report);
    require_room_for(results.size() + last.results.size(), source.root);
  }
  std::ranges::move(last.results, std::back_inserter(results));
  for (auto const& result : results) {
    if (auto const& notes = result.measured.notes; notes.contains("options")) {
      source.notify(fmt::format("warning: {}: {}: {}", name, result.identity.benchmark_id,
                                notes.at("options")));
    }
  }
  return results;
}

}  // namespace

result_format fio_format() {
  return {.name = "fio",
          .file_type = "JSON",
          .recognises = [](result_source const& source) { return source.has("fio version"); },
          .read = read_fio,
          .is_amid_text = [](std::string_view text) { return !fio_reports(text).empty(); }};
}

}  // namespace perflane
