#include "ci/alert.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "store/remote/mirror.hpp"
#include "support/clock.hpp"
#include "support/json_mapper.hpp"
#include "support/json_text.hpp"

namespace perflane::ci {
namespace {

/// What a lane's next alert depends on. Later releases read it too, so its keys stay.
struct alert_state {
  std::vector<std::string> failures;  ///< Sorted; empty while the lane passes.
  std::vector<std::string> unposted;  ///< Messages, oldest first.

  bool operator==(alert_state const&) const = default;
};

void map_fields(json_mapper& io, alert_state& state) {
  io.required("failures", state.failures);
  io.required("unposted", state.unposted);
}

/// Small files on the remote, or without one in the store. Pulls and readers of records pass over
/// them, since their folder has a dot-name. Methods throw std::runtime_error.
class alert_files {
 public:
  explicit alert_files(alert_setting const& setting) : store_{setting.store} {
    if (setting.remote) {
      remote_.emplace(store_, *setting.remote).fetch();
    } else {
      make_private_folder(store_ / folder);
      alone_.emplace(open_lock_file(store_ / folder / "lock"));
    }
  }

  /// Each lane has a file of its own, so that the jobs of two lanes never overwrite each other.
  [[nodiscard]] static std::string path_of(std::string const& topic, std::string const& lane) {
    return fmt::format("{}/{}/{}.json", folder, safe_file_name(topic), safe_file_name(lane));
  }

  [[nodiscard]] std::optional<std::string> read(std::string const& path) {
    if (remote_) {
      std::optional<std::string> found;
      if (auto const file = remote_->files().find(path);
          file != remote_->files().end() && !file->second.empty()) {
        remote_->read({*file}, [&](auto const&, auto const&, auto bytes) { found = bytes; });
      }
      return found;
    }
    return fs::exists(store_ / path)
               ? std::optional{read_file(store_ / path, max_remote_file_bytes)}
               : std::nullopt;
  }

  void write(std::string const& path, std::string const& bytes) {
    if (!remote_) {
      write_output(store_ / path, bytes);
      return;
    }
    remote_->add_blobs({&bytes, 1});
    for (int tries = 1;; ++tries) {
      try {
        remote_->push({{path, git_blob_id(bytes)}}, fmt::format("Update {}\n", path));
        remote_->fetch();
        return;
      } catch (remote_error const&) {
        if (tries == most_tries || !remote_->fetch()) {  // Only a lost race is worth another try.
          throw;
        }
      }
    }
  }

 private:
  static constexpr char const* folder = ".alerts";
  static constexpr int most_tries = 24;

  fs::path store_;
  std::optional<mirror> remote_;
  std::optional<file_lock> alone_;
};

/// One result for each lane, where several jobs have measured it.
std::map<std::string, lane_result> joined_by_lane(std::span<lane_result const> results) {
  std::map<std::string, lane_result> lanes;
  for (auto const& part : results) {
    auto& whole = lanes[part.lane];
    whole.lane = part.lane;
    whole.status = worse(whole.status, part.status);
    std::ranges::copy(part.outcomes, std::back_inserter(whole.outcomes));
    std::ranges::copy(part.problems, std::back_inserter(whole.problems));
  }
  return lanes;
}

std::vector<std::string> failure_keys(lane_result const& result) {
  std::vector<std::string> keys;
  if (result.status == exit_status::passed) {
    return keys;
  }
  for (auto const* const run : failures_of(result)) {
    keys.push_back(failure_key(*run));
  }
  // A problem's words may differ from run to run, so they are no part of its key.
  if (keys.empty() || !result.problems.empty()) {
    keys.emplace_back(result.outcomes.empty() ? "no result" : "the job");
  }
  std::ranges::sort(keys);
  return keys;
}

/// Whether the lane has a failure that it did not have, or has lost its last.
bool is_news(std::vector<std::string> const& before, std::vector<std::string> const& after) {
  return after.empty() ? !before.empty() : !std::ranges::includes(before, after);
}

/// Calls `step`, and tells whether it ran to its end. If not, warns of `consequence`.
template <typename Step>
bool try_or_warn(alert_setting const& setting, std::string_view consequence, Step step) {
  try {
    step();
    return true;
  } catch (std::runtime_error const& error) {
    setting.notify(fmt::format("warning: {}: {}", consequence, error.what()));
    return false;
  }
}

/// The state that follows `before`, once all that the webhook will take is posted.
alert_state post_lane(webhook const& target, lane_result const& result, alert_state const& before,
                      alert_setting const& setting, alert_counts& counts) {
  alert_state after{failure_keys(result), before.unposted};
  bool has_news = is_news(before.failures, after.failures);
  if (has_news) {
    after.unposted.push_back(alert_message(result, before.failures, setting));
  }
  auto const consequence = fmt::format("the alert of {} waits for the next run", result.lane);
  auto next = after.unposted.begin();
  try_or_warn(setting, consequence, [&] {
    while (next != after.unposted.end()) {
      try {
        target.post(*next);
        next = after.unposted.erase(next);
        has_news = has_news && next != after.unposted.end();
        ++counts.posted;
      } catch (message_refused const& error) {  // It must not hold up the later ones for ever.
        setting.notify(fmt::format("warning: {}: {}", consequence, error.what()));
        ++next;
      }
    }
  });
  if (has_news) {
    after.unposted.back() +=
        fmt::format("\nThis message is late: it is from {:.10}.", format_timestamp(now()));
  }
  counts.waiting += after.unposted.size();
  return after;
}

}  // namespace

alert_counts post_changes(webhook const& target, std::span<lane_result const> results,
                          alert_setting const& setting) {
  // A remote that is down fails every lane. That is better posted twice than never.
  constexpr char const* unknown = "what was posted before is unknown, so any failure counts as new";
  std::optional<alert_files> files;
  try_or_warn(setting, unknown, [&] { files.emplace(setting); });

  alert_counts counts;
  for (auto const& named : joined_by_lane(results)) {
    auto const path = alert_files::path_of(setting.topic, named.first);
    alert_state before;
    auto const read = [&] {
      if (auto const bytes = files->read(path)) {
        before = read_as<alert_state>({parse_json(*bytes, path, json_source::generated), path});
      }
    };
    bool const is_sound = files && try_or_warn(setting, unknown, read);
    auto const after = post_lane(target, named.second, before, setting, counts);
    if (files && (after != before || !is_sound)) {
      try_or_warn(setting, "the lane's state was not saved, so the next run may post it again",
                  [&] { files->write(path, to_text(as_json(after))); });
    }
  }
  return counts;
}

}  // namespace perflane::ci
