#include "runner/programs/command/fresh_results.hpp"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/lookup.hpp"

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

bool is_same_entry(saved_result const& one, saved_result const& other) {
  return text_at(*one.identity, {"model_id"}) == text_at(*other.identity, {"model_id"}) &&
         (one.is_undated || one.time == other.time) &&
         std::ranges::equal(one.measured.readings, other.measured.readings, {}, &reading::value,
                            &reading::value);
}

}  // namespace

fresh_results::fresh_results(std::string glob) : glob_{std::move(glob)}, before_{look()} {}

std::map<fs::path, fresh_results::file_state> fresh_results::look() const {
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

std::vector<saved_result> fresh_results::added_to(fs::path const& file,
                                                  notifier const& notify) const {
  auto const bytes = read_file(file, max_result_file_bytes);
  auto results = parse_results(bytes, file, {}, notify);
  auto const old = before_.find(file);
  if (old == before_.end()) {
    return results;
  }
  auto const start = std::string_view{bytes}.substr(0, std::get<1>(old->second.stamp));
  if (start.size() < bytes.size() && digest_of_bytes(start) == old->second.digest) {
    try {
      for (auto const& stale : parse_results(start, file, {}, [](std::string const&) {})) {
        auto const twin = std::ranges::find_if(
            results, [&](saved_result const& result) { return is_same_entry(stale, result); });
        if (twin != results.end()) {
          results.erase(twin);
        }
      }
    } catch (input_error const&) {
      return results;  // It held no results before, as when it was empty.
    }
  }
  return results;
}

std::vector<saved_result> fresh_results::read(notifier const& notify) const {
  std::vector<saved_result> results;
  std::size_t stale = 0;
  for (auto const& [file, state] : look()) {
    if (auto const old = before_.find(file); old != before_.end() && old->second == state) {
      ++stale;
      continue;
    }
    try {
      std::ranges::move(added_to(file, notify), std::back_inserter(results));
    } catch (companion_file const&) {
      continue;
    }
  }
  if (results.empty()) {
    throw input_error{fmt::format(
        "it wrote none to {}{}", glob_,
        stale == 0 ? "" : fmt::format(", where {} file(s) are from earlier runs", stale))};
  }
  return results;
}

}  // namespace perflane
