#include "workloads/storage/test_folder.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include <perflane/checks.hpp>

#include "common/paths.hpp"
#include "support/environment.hpp"
#include "workloads/storage/job.hpp"
#include "workloads/storage/page_buffer.hpp"
#include "workloads/storage/scratch_file.hpp"

namespace perflane::bench::storage {
namespace {

constexpr char const* folder_variable = "PERFLANE_SCRATCH_DIR";
/// The space that is left free, so that a test never makes another program's write fail.
constexpr std::uint64_t spare_bytes = 512 * mebibyte;

bool is_folder(fs::path const& path) {
  std::error_code unreachable;
  return fs::is_directory(path, unreachable);
}

fs::path named_folder(std::string const& key, fs::path const& path, char const* verb = "names") {
  if (!is_folder(path)) {
    throw bad_setting{
        key, fmt::format("{} {}, which is not a folder; name one on the drive to test", verb,
                         path.string())};
  }
  return fs::canonical(path);
}

/// The first usual place that is on a drive. Free space plays no part, or a filling disk would move
/// the benchmark to another cohort.
fs::path usual_folder() {
  std::vector<fs::path> usable;
  for (fs::path const path : {std::string{"/var/tmp"}, environment("HOME"), std::string{"."}}) {
    if (is_folder(path) && ::access(path.c_str(), W_OK | X_OK) == 0) {
      usable.push_back(fs::canonical(path));
    }
  }
  auto const rank = [](fs::path const& path) {
    auto const found = drive_under(path);
    return std::pair{!found.in_memory.empty(), found.bytes == 0};
  };
  return usable.empty() ? "/var/tmp" : std::ranges::min(usable, {}, rank);
}

fs::path chosen_folder(workload_config& config, fs::path const& of_job) {
  if (auto const written = config.params.text("scratch_dir", ""); !written.empty()) {
    return named_folder("params.scratch_dir", path_in_config(config, written));
  }
  if (!of_job.empty()) {
    return named_folder("params.job_file", of_job, "has the directory");
  }
  auto const variable = environment(folder_variable);
  return variable.empty() ? usual_folder()
                          : named_folder(folder_variable, with_home_folder(variable));
}

std::optional<fs::space_info> space_under(fs::path const& folder) {
  std::error_code unknown;
  auto const space = fs::space(folder, unknown);
  return unknown ? std::nullopt : std::optional{space};
}

}  // namespace

test_folder::test_folder(workload_config& config, fs::path const& of_job)
    : path_{chosen_folder(config, of_job)},
      drive_{drive_under(path_)},
      space_{space_under(path_)} {}

std::map<std::string, std::string> test_folder::identity() const {
  return {{"drive", drive_.model},
          {"drive_size", drive_.bytes == 0 ? "unknown" : format_bytes(drive_.bytes)},
          {"file_system", drive_.file_system}};
}

std::map<std::string, std::string> test_folder::notes() const {
  std::map<std::string, std::string> facts{{"folder", path_.string()},
                                           {"disk_mount", drive_.mount_point.string()}};
  if (space_) {
    facts["disk_size_bytes"] = std::to_string(space_->capacity);
    facts["disk_used_bytes"] = std::to_string(space_->capacity - space_->free);
    facts["disk_available_bytes"] = std::to_string(space_->available);
  }
  return facts;
}

std::string test_folder::obstacle(std::uint64_t bytes) const {
  auto const with_remedy = [](std::string const& problem) {
    return fmt::format("{}; name another folder in {} or params.scratch_dir", problem,
                       folder_variable);
  };
  if (!drive_.in_memory.empty()) {
    return with_remedy(fmt::format("{} {}, so a test would time memory and not a drive",
                                   path_.string(), drive_.in_memory));
  }
  std::error_code unknown;
  if (auto const free = fs::space(path_, unknown).available; free < bytes + spare_bytes) {
    return with_remedy(fmt::format("needs {} and {} to spare, but {} has {} free",
                                   format_bytes(bytes), format_bytes(spare_bytes), path_.string(),
                                   format_bytes(free)));
  }
  // Listing the benchmarks asks this of each, and should touch a folder only once.
  static std::map<fs::path, std::string> probed;
  if (!probed.contains(path_)) {
    probed[path_] = direct_io_problem(path_);
  }
  return probed[path_].empty() ? "" : with_remedy(probed[path_]);
}

std::string direct_io_problem(fs::path const& folder) {
  constexpr ssize_t bytes = 65536;  // A multiple of every sector and page.
  try {
    scratch_file const file{folder, true};
    page_buffer const buffer{bytes};
    fill_pattern(buffer.bytes(), 1);
    if (::pwrite(file.number(), buffer.bytes().data(), bytes, 0) != bytes ||
        ::pread(file.number(), buffer.bytes().data(), bytes, 0) != bytes) {
      throw_errno("O_DIRECT fails on " + file.name());
    }
    return file.is_cached() ? fmt::format(
                                  "the file system of {} ignores O_DIRECT, so a test would "
                                  "time the page cache",
                                  folder.string())
                            : "";
  } catch (std::system_error const& error) {
    return error.what();
  }
}

}  // namespace perflane::bench::storage
