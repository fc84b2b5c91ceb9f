// Chrome's JSON format for traces, with a track for each stream or thread.

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "profile/trace.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {

void write_timeline(trace const& run, fs::path const& file) {
  constexpr std::size_t most_events = 200'000;
  std::vector<std::string> quoted(run.names.size());
  std::ranges::transform(run.names, quoted.begin(),
                         [](std::string const& name) { return trimmed(json_line(name)); });
  auto const microseconds = [](std::int64_t time_ns) {
    return 1e-3 * static_cast<double>(time_ns);
  };

  std::vector<std::string> events;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> busy_until_ns;  // By track.
  for (auto const& one :
       std::span{run.activities}.first(std::min(run.activities.size(), most_events))) {
    // A dependent launch starts before its predecessor ends, and a track cannot show that.
    auto& cursor = busy_until_ns[{one.device, one.stream}];
    auto const from_ns = std::max(cursor, one.start_ns);
    cursor = std::max(cursor, one.end_ns);
    events.push_back(fmt::format(
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
        quoted[one.name], activity_kind_names[one.kind], one.device, one.stream,
        microseconds(from_ns - run.activities.front().start_ns), microseconds(cursor - from_ns)));
  }
  write_output(file, fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events, ",\n")));
}

}  // namespace perflane
