#include "profile/trace.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "support/text.hpp"

namespace perflane {
namespace {

std::string rest_of(std::istream& fields) {
  std::string rest;
  std::getline(fields >> std::ws, rest);
  return rest;
}

/// From perf's "SYMBOL (FILE)". Code with no symbols goes by its file.
std::string function_in(std::string const& place) {
  auto const file_at = place.rfind(" (");
  auto symbol = place.substr(0, file_at);
  if (symbol != "[unknown]" || file_at == std::string::npos) {
    return symbol;
  }
  auto const file = place.substr(file_at + 2, place.size() - file_at - 3);
  return "unnamed code in " + fs::path{file}.filename().string();
}

}  // namespace

std::size_t trace::index_of(std::string const& raw_name) {
  auto const [place, is_new] = indices_.try_emplace(raw_name);
  if (is_new) {
    auto const name = readable_name(raw_name);
    place->second = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (place->second == names.size()) {
      names.push_back(name);
    }
  }
  return place->second;
}

void trace::read_file_of_process(fs::path const& file) {
  std::ifstream lines{file};
  bool is_whole = file.extension() != ".cupti";
  for (std::string word; lines >> word;) {
    if (auto const kind = activity_kind_names.parse(word)) {
      activity made{.kind = *kind};
      lines >> made.start_ns >> made.end_ns >> made.device >> made.stream >> made.bytes >>
          made.registers;
      made.name = index_of(rest_of(lines));
      if (made.start_ns > 0 && made.end_ns > made.start_ns) {  // Else it had not ended at the exit.
        activities.push_back(made);
      }
    } else if (word == "timed") {
      auto& region = timed.emplace_back();
      lines >> region.from_ns >> region.until_ns >> region.duration_ns;
    } else if (word == "problem") {
      throw profiling_error{rest_of(lines) +
                            "; no other profiler, such as nsys or torch.profiler, may be running"};
    }
    is_whole = is_whole || word == "end";
  }
  if (!is_whole) {
    throw profiling_error{
        "a process that used the GPU was killed or called _exit, and so lost its trace"};
  }
}

void trace::read_folder(fs::path const& folder) {
  for (auto const& file : find_files(folder, {".cupti", ".samples"})) {
    read_file_of_process(file);
  }
}

void trace::read_perf_script(std::istream& lines) {
  timed_region life{.from_ns = INT64_MAX};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields{line};
    activity made{.kind = activity_kind::function};
    double time_s = 0.0;
    char colon = 0;
    if (!(fields >> made.stream >> time_s >> colon) || time_s <= 0) {
      continue;
    }
    made.start_ns = made.end_ns = std::llround(1e9 * time_s);
    // A line with no period tells of a process's start or exit.
    std::string address;
    if (std::int64_t period_ns = 0; fields >> period_ns >> address) {
      made.start_ns -= period_ns;
      made.name = index_of(function_in(rest_of(fields)));
      activities.push_back(made);
    }
    life.from_ns = std::min(life.from_ns, made.start_ns);
    life.until_ns = std::max(life.until_ns, made.end_ns);
  }
  if (timed.empty() && !activities.empty()) {
    life.duration_ns = life.until_ns - life.from_ns;
    timed.push_back(life);
  }
}

void trace::keep_timed_part() {
  std::ranges::sort(activities, {}, &activity::start_ns);
  std::ranges::sort(timed, {}, &timed_region::from_ns);
  // Several processes, one for each GPU, time the same stretch.
  std::vector<timed_region> apart;
  for (auto const& region : timed) {
    if (apart.empty() || region.from_ns > apart.back().until_ns) {
      apart.push_back(region);
    } else if (auto& last = apart.back(); region.until_ns > last.until_ns) {
      last.duration_ns += region.until_ns - last.until_ns;
      last.until_ns = region.until_ns;
    }
  }
  timed = std::move(apart);
  std::erase_if(activities, [&](activity const& one) {
    auto const region = std::ranges::lower_bound(timed, one.start_ns, {}, &timed_region::until_ns);
    return !timed.empty() && (region == timed.end() || one.start_ns < region->from_ns);
  });
}

}  // namespace perflane
