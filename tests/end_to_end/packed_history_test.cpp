// A store that has only checkpoints must tell what the whole history does.

#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "remote_sandbox.hpp"
#include "src/sample_records.hpp"
#include "store/pack.hpp"
#include "store/packed_parts.hpp"
#include "store/remote/sync.hpp"

namespace perflane::test {
namespace {

/// Two benchmarks on two kinds of card, with updates, rollbacks, actions and records that come
/// late.
class made_up_history {
 public:
  explicit made_up_history(unsigned seed) : random_{seed} {}

  static identity subject(std::size_t work, std::size_t card, std::size_t software) {
    auto const name = fmt::format("b{}", work);
    return {.benchmark_id = name,
            .lane = fmt::format("lane{}", card),
            .cohort = {"w", name, "1", "r", fmt::format("hw-{}", card),
                       fmt::format("sw-{}", software)}};
  }

  std::vector<record> next() {
    auto const work = pick(2);
    auto const card = pick(4) / 3;
    auto& [software, batch] = lanes_[{work, card}];
    auto run = run_of(800 + static_cast<double>(pick(9)), 0);
    run.identity = subject(work, card, software);
    run.identity.gpu_uuid = fmt::format("GPU-{}-{}", card, pick(3));
    run.time = day(0) + std::chrono::hours{++clock_};
    run.sequence = clock_;
    auto const event = pick(200);
    if (batch.empty() || event < 4) {
      return anchors(run, batch);
    }
    if (event < 8) {
      run.action = action_on(run, event);
      batch = run.action.kind == action_kind::mute ? batch : "";
      return {run};
    }
    if (event < 30) {  // At a desk.
      run.sequence = 0;
      return {run};
    }
    software = event < 34 ? pick(3) : software;
    run.sequence -= event == 34 ? static_cast<std::int64_t>(pick(clock_)) : 0;
    run.identity.cohort.recipe_fingerprint = event == 35 ? "other" : "r";
    run.attempts.resize(pick(8) == 0 ? 2 : 1);
    run.origin.run_source = "scheduled_main";
    run.eligible = pick(10) != 0;
    run.batch = batch;
    withdrawable_.push_back(format_timestamp(run.time));
    return {run};
  }

  std::size_t pick(std::size_t count) { return random_() % count; }

 private:
  std::vector<record> anchors(record run, std::string& batch) {
    bool const is_seed = batch.empty();
    run.batch = batch = format_timestamp(run.time);
    run.eligible = true;
    withdrawable_.insert(withdrawable_.end(), 20, batch);
    std::vector made(2, run);
    for (std::size_t i = 0; i < made.size(); ++i) {
      made[i].time += std::chrono::microseconds{i};
      (is_seed ? made[i].seeded : made[i].accepted) = {.batch_index = i + 1, .batch_size = 2};
    }
    return made;
  }

  baseline_action action_on(record const& run, std::size_t event) {
    if (event == 4) {
      return {.kind = action_kind::withdraw, .target = withdrawable_[pick(withdrawable_.size())]};
    }
    return {.kind = event == 5 ? action_kind::retire : action_kind::mute,
            .lane = run.identity.lane,
            .until = pick(2) == 0 ? "2001-01-01T00:00:00+00:00" : "2201-01-01T00:00:00+00:00"};
  }

  std::mt19937 random_;
  std::int64_t clock_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, std::pair<std::size_t, std::string>> lanes_;
  std::vector<std::string> withdrawable_;
};

/// All that the judge is given.
std::string told_by(store const& records, identity const& subject) {
  auto const past = records.history_of(subject);
  auto text = fmt::format("{} {} {} {} {} {}\n", past.damage, past.batch, past.next_sequence,
                          past.slow_runs, past.was_withdrawn, past.mute ? past.mute->until : "");
  for (auto const& run : past.records) {
    text += fmt::format("{} {}\n", run.timestamp(), sha256_hex(run.source->dump()));
  }
  return text;
}

/// All that says which benchmarks are due.
std::string due_in(store const& records) {
  std::string text;
  for (auto const& [newest, machines, is_muted] : records.baselines()) {
    text += fmt::format("{} {} {}\n", format_timestamp(newest.time), fmt::join(machines, ","),
                        is_muted);
  }
  return text;
}

class a_packed_history : public with_a_remote, public testing::WithParamInterface<int> {
 protected:
  [[nodiscard]] store opened(std::string const& name) const { return {folder / name, ignore}; }

  void pull(store const& records, pull_extent extent = pull_extent::for_verdicts) const {
    pull_records(records, remote, ignore, extent);
  }

  /// `writer` adds records and pushes them. The store "whole" gets all that the remote took.
  void play_round(std::string const& writer) {
    auto const records = opened(writer);
    pull(records);
    std::vector<std::string> files;
    for (int step = 0; step < 45; ++step) {
      for (auto const& run : story.next()) {
        files.push_back(fmt::format("{}/{}.json", run.identity.benchmark_id, ++written));
        folder.write(writer + '/' + files.back(), to_text(to_json(run)));
      }
    }
    push_records(records, remote, upload_policy::always, ignore);
    for (auto const& file : files) {
      if (fs::exists(records.folder() / file)) {
        folder.write("whole/" + file, read_file(records.folder() / file, 1U << 20U));
      }
    }
  }

  void expect_as_whole(store const& records) {
    packed_parts const parts{records.folder()};
    EXPECT_EQ(due_in(records), due_in(whole));
    // The baselines of the last runs come first, since one that needs the packs fetches them all.
    auto standing = whole.baselines();
    std::ranges::sort(standing, std::greater{},
                      [](auto const& found) { return found.newest.time; });
    for (auto const& found : standing) {
      identity const subject{.benchmark_id = found.newest.benchmark_id,
                             .lane = found.newest.lane,
                             .cohort = found.newest.cohort};
      EXPECT_EQ(told_by(records, subject), told_by(whole, subject));
      from_checkpoints += static_cast<int>(
          parts.extent().packed_works.count(work_folder(subject.cohort.work_key())));
    }
    for (std::size_t i = 0; i < 16; ++i) {
      auto const subject = made_up_history::subject(i % 2, i / 2 % 2, i / 4);
      EXPECT_EQ(told_by(records, subject), told_by(whole, subject));
    }
  }

  notice_sink const ignore = [](std::string const&) {};
  scoped_variable const kept{"PERFLANE_LOOSE_RECORDS", "20"};
  scoped_variable const address{"PERFLANE_REMOTE", repository};
  remote_address const remote = parse_remote(repository);
  store const whole = opened("whole");
  // --gtest_random_seed=N plays other histories.
  made_up_history story{static_cast<unsigned>(GetParam() + 100 * GTEST_FLAG_GET(random_seed))};
  int written = 0;
  int from_checkpoints = 0;
};

TEST_P(a_packed_history, tells_a_fresh_or_a_lasting_runner_what_the_whole_one_does) {
  for (int round = 0; round < 6; ++round) {
    SCOPED_TRACE(round);
    play_round(story.pick(3) == 0 ? "lasting" : fmt::format("writer{}", round));
    auto const fresh = opened(fmt::format("fresh{}", round));
    pull_records(fresh, remote, ignore, pull_extent::for_verdicts, round % 2 == 0 ? "" : "lane0");
    expect_as_whole(fresh);
  }
  EXPECT_GE(from_checkpoints, 10) << "too few verdicts did without the packs";
  for (auto const* const name : {"lasting", "fresh1"}) {
    pull(opened(name));
    for (auto const& standing : opened(name).baselines()) {
      EXPECT_EQ(opened(name).load(standing.newest).value().time, standing.newest.time);
    }
    expect_as_whole(opened(name));
    pull(opened(name), pull_extent::everything);
    EXPECT_EQ(bytes_in(name), bytes_in("whole"));
    EXPECT_EQ(push_records(opened(name), remote, upload_policy::always, ignore).pushed, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(seeded, a_packed_history, testing::Range(0, 3));

}  // namespace
}  // namespace perflane::test
