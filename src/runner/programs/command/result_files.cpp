#include "runner/programs/command/result_files.hpp"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <regex>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runner/result_set.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::vector<fs::path> paths_matching(std::string const& pattern) {
  glob_t found{};
  std::unique_ptr<glob_t, void (*)(glob_t*)> const owner{&found, ::globfree};
  ::glob(pattern.c_str(), 0, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): no ~ is expanded.
  std::span const paths{found.gl_pathv, found.gl_pathc};
  return {paths.begin(), paths.end()};
}

std::size_t digest_of_bytes(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

std::size_t digest_of_file(fs::path const& file) {
  try {
    return digest_of_bytes(read_file(file, max_result_file_bytes));
  } catch (input_error const&) {
    return 0;  // If the file is this run's, its reader says what is wrong with it.
  }
}

bool is_same_entry(run_result const& one, run_result const& other) {
  return one.identity.benchmark_id == other.identity.benchmark_id &&
         (one.is_undated || one.time == other.time) &&
         std::ranges::equal(one.measured.readings, other.measured.readings, {}, &reading::value,
                            &reading::value);
}

void keep_picked(std::vector<run_result>& results, std::string const& pick) {
  auto const all = result_ids(results);
  std::regex const expression{pick};
  std::erase_if(results, [&](run_result const& result) {
    return !std::regex_search(result_id(result), expression);
  });
  if (results.empty()) {
    throw input_error{fmt::format("params.pick matches none of {}", fmt::join(all, ", "))};
  }
}

void require_distinct(std::vector<run_result> const& results) {
  std::set<std::string> ids;
  std::set<cohort> cohorts;
  for (auto const& result : results) {
    if (!ids.insert(result_id(result)).second || !cohorts.insert(result.identity.cohort).second) {
      throw input_error{fmt::format(
          "{} has the name or the identity of another; give each its own, or set params.pick",
          result_id(result))};
    }
  }
}

/// Rejects a limit on a metric that no result has, since a misspelt limit would never fail.
void require_limited_metrics(std::vector<run_result> const& results, policy const& limits) {
  std::set<std::string> metrics;
  for (auto const& result : results) {
    if (result.measured.is_broken()) {
      return;
    }
    for (auto const& metric : result.measured.readings) {
      metrics.insert(metric.spec.name);
    }
  }
  auto const require = [&](std::string const& metric) {
    if (!metrics.contains(metric)) {
      throw input_error{fmt::format("the config has a limit on {}, which none reports; {}", metric,
                                    suggest(metric, {metrics.begin(), metrics.end()}))};
    }
  };
  std::ranges::for_each(limits.static_limits, require, &static_limit::metric);
  for (auto const& entry : limits.overrides) {
    require(entry.first);
  }
}

}  // namespace

result_files::result_files(std::string glob) : glob_{std::move(glob)}, before_{look()} {}

result_rollback::result_rollback(std::string glob) : glob_{std::move(glob)} {
  for (auto const& file : paths_matching(glob_)) {
    if (fs::is_regular_file(file)) {
      auto const copy = folder_.path() / std::to_string(copies_.size());
      fs::copy_file(file, copy);
      fs::last_write_time(copy, fs::last_write_time(file));
      copies_[file] = copy;
    }
  }
}

result_rollback::~result_rollback() {
  std::error_code left_as_it_is;
  for (auto const& file : paths_matching(glob_)) {
    if (!copies_.contains(file) && fs::is_regular_file(file, left_as_it_is)) {
      fs::remove(file, left_as_it_is);
    }
  }
  for (auto const& [file, copy] : copies_) {
    if (digest_of_file(file) != digest_of_file(copy)) {
      fs::copy_file(copy, file, fs::copy_options::overwrite_existing, left_as_it_is);
      fs::last_write_time(file, fs::last_write_time(copy, left_as_it_is), left_as_it_is);
    }
  }
}

std::map<fs::path, result_files::file_state> result_files::look() const {
  std::map<fs::path, file_state> files;
  for (auto const& file : paths_matching(glob_)) {
    if (struct stat about{}; ::stat(file.c_str(), &about) == 0 && S_ISREG(about.st_mode)) {
      files[file] = {.stamp = {about.st_ino, static_cast<std::size_t>(about.st_size),
                               about.st_mtim.tv_sec, about.st_mtim.tv_nsec},
                     .digest = digest_of_file(file)};
    }
  }
  return files;
}

std::vector<fs::path> result_files::fresh_files() const {
  auto const now = look();
  std::vector<fs::path> fresh;
  for (auto const& [file, state] : now) {
    if (auto const old = before_.find(file); old == before_.end() || old->second != state) {
      fresh.push_back(file);
    }
  }
  if (fresh.empty()) {
    throw input_error{fmt::format(
        "it wrote none to {}{}", glob_,
        now.empty() ? "" : fmt::format(", where {} file(s) are from earlier runs", now.size()))};
  }
  return fresh;
}

std::string_view result_files::old_part(fs::path const& file, std::string_view bytes) const {
  auto const old = before_.find(file);
  if (old == before_.end()) {
    return {};
  }
  auto const start = bytes.substr(0, std::get<1>(old->second.stamp));
  return start.size() < bytes.size() && digest_of_bytes(start) == old->second.digest
             ? start
             : std::string_view{};
}

std::vector<run_result> result_files::added_to(fs::path const& file, notifier const& notify) const {
  auto const bytes = read_file(file, max_result_file_bytes);
  auto results = parse_results(bytes, file, {}, notify);
  if (auto const start = old_part(file, bytes); !start.empty()) {
    try {
      for (auto const& stale : parse_results(start, file, {}, [](std::string const&) {})) {
        auto const twin = std::ranges::find_if(
            results, [&](run_result const& result) { return is_same_entry(stale, result); });
        if (twin != results.end()) {
          results.erase(twin);
        }
      }
    } catch (input_error const&) {
      return results;  // The file held no results before, as when it had only a header.
    }
  }
  return results;
}

std::vector<run_result> result_files::read(notifier const& notify) const {
  std::vector<run_result> results;
  for (auto const& file : fresh_files()) {
    try {
      std::ranges::move(added_to(file, notify), std::back_inserter(results));
    } catch (companion_file const&) {
      continue;
    }
  }
  if (results.empty()) {
    throw input_error{"it wrote none to " + glob_};
  }
  return results;
}

std::vector<written_text> result_files::texts(invocation const& call,
                                              process_result const& ended) const {
  if (call.results_are_printed) {
    return {{"its standard output", ended.output}};
  }
  std::vector<written_text> added;
  for (auto const& file : fresh_files()) {
    auto const bytes = read_file(file, max_result_file_bytes);
    auto const old = old_part(file, bytes);
    // A log grows by whole lines. A file that held "12" and now holds "123" was rewritten.
    added.push_back({file, bytes.substr(old.ends_with('\n') ? old.size() : 0)});
  }
  return added;
}

std::vector<run_result> result_files::results(invocation const& call, process_result const& ended,
                                              run_result const& blank) const {
  std::vector<std::string> remarks;
  auto const note = [&](std::string const& remark) { remarks.push_back(remark); };
  auto results =
      call.results_are_printed ? parse_results(ended.output, "its output", {}, note) : read(note);
  auto const written = results.size();
  if (call.pick) {
    keep_picked(results, *call.pick);
  }
  for (auto& result : results) {
    result = sanitized_result(std::move(result), blank, call.secrets);
    result.has_unpicked = results.size() < written;
    if (!remarks.empty()) {
      result.measured.notes["remarks"] =
          call.secrets.masked_text(fmt::to_string(fmt::join(remarks, "; ")));
    }
  }
  require_distinct(results);
  require_limited_metrics(results, blank.limits);
  return results;
}

}  // namespace perflane
