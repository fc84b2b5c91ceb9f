// Which stored records count: batches, their order, updates, damage, and what people decide.

#include "gate/seeding.hpp"
#include "sample_store.hpp"
#include "store/damage.hpp"

namespace perflane::test {
namespace {

class a_history : public a_store {
 protected:
  /// A run with this rate and `patch`, judged against the store.
  [[nodiscard]] record measured(double rate, json const& patch = json::object(),
                                char const* source = "local") const {
    auto const subject = edited(run_of(rate, 0), patch).identity;
    provenance const origin{.run_source = source};
    auto const past = records.history_of(subject, origin);
    auto run = compose_record({subject, origin, day(today), measurement_of(rate)},
                              judge(measurement_of(rate), subject, past.records, {}));
    run.sequence = past.next_sequence;
    run.batch = past.batch;
    return run;
  }

  [[nodiscard]] std::vector<record> batch_of(baseline_change change, double rate,
                                             json const& patch = json::object()) {
    ++today;
    std::vector const runs{measured(rate, patch), measured(rate + 0.01, patch),
                           measured(rate - 0.01, patch)};
    auto const past = [&](identity const& subject) { return records.history_of(subject); };
    return make_batches(runs, past, {change, "why", "who", day(today)}).at(0);
  }

  std::vector<record> set(baseline_change change, double rate, json const& patch = json::object()) {
    auto batch = batch_of(change, rate, patch);
    records.append_batch(batch);
    return batch;
  }

  void decide(baseline_action const& action) const {
    records.append({.identity = sample_identity(),
                    .time = day(today),
                    .verdict = {.status = status::pass},
                    .action = action,
                    .sequence = records.history_of(sample_identity()).next_sequence});
  }

  /// Of the baseline that a run with `patch` meets; 0 for none.
  [[nodiscard]] double median(json const& patch = json::object(),
                              char const* source = "local") const {
    auto const compared = measured(100, patch, source).verdict.comparisons;
    return compared.empty() ? 0 : compared.front().baseline.value();
  }

  [[nodiscard]] std::string damage() const { return records.history_of(sample_identity()).damage; }

  [[nodiscard]] std::vector<fs::path> files() const { return find_json_files(records.folder()); }

  static constexpr auto seed = baseline_change::seed;
  static constexpr auto accept = baseline_change::accept;
  int today = 100;
};

TEST_F(a_history, follows_an_accept_whatever_its_clock_says) {
  set(seed, 100);
  today -= 50;
  set(accept, 200);
  EXPECT_EQ(median(), 200);
}

TEST_F(a_history, ignores_a_second_seed_and_the_runs_that_passed_against_it) {
  auto const first = batch_of(seed, 100);
  set(seed, 50);
  records.append(measured(50, json::object(), "scheduled_main"));
  records.append_batch(first);
  EXPECT_EQ(median(), 100);
  EXPECT_EQ(history().size(), 3);
}

TEST_F(a_history, ignores_a_nightly_run_that_had_not_seen_an_accept) {
  set(seed, 100);
  auto late = measured(100, json::object(), "scheduled_main");
  set(accept, 200);
  for (int night = 0; night < 5; ++night) {
    ++late.sequence;
    records.append(late);
  }
  EXPECT_EQ(median(), 200);
}

TEST_F(a_history, carries_its_seeds_through_updates_so_that_small_losses_still_add_up) {
  set(seed, 100);
  double rate = 100;
  int carried = 0;
  for (int update = 2; update < 40; ++update) {
    ++today;
    auto const run =
        measured(rate *= 0.99, {{"software_profile_id", std::to_string(update)}}, "scheduled_main");
    if (!run.success) {
      break;
    }
    records.append(run);
    carried += run.eligible ? 1 : 0;
  }
  EXPECT_GE(carried, 3);
  EXPECT_GT(rate, 90);
}

TEST_F(a_history, follows_a_card_to_a_new_hardware_id_but_not_to_another_card) {
  set(seed, 100, {{"gpu_uuid", "GPU-a"}});
  EXPECT_EQ(median({{"gpu_uuid", "GPU-a"}, {"hardware_profile_id", "hw-2"}}), 100);
  EXPECT_EQ(median({{"gpu_uuid", "GPU-b"}, {"hardware_profile_id", "hw-2"}}), 0);
}

TEST_F(a_history, holds_a_debug_build_to_the_release_baseline_only_in_a_gate) {
  auto const built = [](char const* type, char const* id) {
    return json{{"software_profile", {{"libraries", {{"build_type", type}}}}},
                {"software_profile_id", id}};
  };
  set(seed, 100, built("Release", "sw-1"));
  EXPECT_EQ(median(built("Debug", "sw-2"), "pr"), 100);
  EXPECT_EQ(median(built("Debug", "sw-2")), 0);
  set(seed, 10, built("Debug", "sw-2"));
  EXPECT_EQ(median(built("Release", "sw-3"), "pr"), 100);
}

TEST_F(a_history, will_not_seed_slower_software_from_files_either) {
  set(seed, 100);
  std::vector const runs{edited(run_of(50, 1), {{"software_profile_id", "sw-2"}})};
  auto const past = [&](identity const& subject) { return records.history_of(subject); };
  EXPECT_THAT(refusal_of([&] {
                return make_batches(runs, past, {seed, "why", "who", day(1)});
              }),
              mentions("50.0% worse", "sw-1 to sw-2"));
}

TEST_F(a_history, returns_to_the_batch_before_one_that_is_withdrawn) {
  set(seed, 100);
  auto const mistake = set(accept, 50);
  records.append(measured(50, json::object(), "scheduled_main"));
  decide({.kind = action_kind::withdraw, .target = mistake.at(0).batch});
  EXPECT_EQ(median(), 100);
  EXPECT_EQ(values().size(), 7);
}

TEST_F(a_history, ends_when_it_is_retired_and_may_start_again) {
  set(seed, 100);
  auto late = measured(100, json::object(), "scheduled_main");
  decide({.kind = action_kind::retire, .lane = "another"});
  EXPECT_EQ(records.baselines().size(), 1);
  decide({.kind = action_kind::retire});
  late.sequence += 10;
  records.append(late);
  EXPECT_THAT(records.baselines(), IsEmpty());
  set(seed, 50);
  EXPECT_EQ(median(), 50);
}

TEST_F(a_history, is_muted_by_the_latest_word_on_its_lane) {
  auto const mute_for = [&](int days, char const* lane = "") {
    decide({.kind = action_kind::mute,
            .lane = lane,
            .until = format_timestamp(now() + std::chrono::days{days})});
    return records.history_of(sample_identity()).mute.has_value();
  };
  EXPECT_FALSE(mute_for(1, "another"));
  EXPECT_TRUE(mute_for(1));
  EXPECT_FALSE(mute_for(-1));
}

TEST_F(a_history, names_a_damaged_record_of_its_baseline_whatever_is_left_of_it) {
  auto const first = to_json(set(seed, 100).at(0));
  auto const file = files().at(0);
  auto const with = [&](json const& patch) {
    auto changed = first;
    changed.merge_patch(patch);
    return changed.dump();
  };
  for (auto const& text : {std::string{}, first.dump().substr(0, 60), std::string(500, '\0'),
                           with({{"perflane_schema", 2}}), with({{"metrics", nullptr}}),
                           with({{"metrics", {{"tflops", {{"value", "fast"}}}}}})}) {
    write_output(file, text);
    EXPECT_THAT(damage(), mentions(file.filename().string())) << text;
  }
  write_output(file, first.dump());
  EXPECT_EQ(damage(), "");
}

TEST_F(a_history, misses_a_record_that_has_gone_from_its_batch) {
  set(seed, 100);
  fs::remove(files().at(1));
  EXPECT_THAT(damage(), mentions("lacks 1 of its records", "baseline withdraw"));
}

TEST_F(a_history, minds_no_damage_that_leaves_its_baseline_whole) {
  set(seed, 100);
  write_output(files().at(0), "");
  EXPECT_THAT(refusal_of([&] { return batch_of(accept, 200); }), mentions("cannot be read"));
  fs::remove_all(records.folder());
  set(seed, 100);
  set(accept, 200);
  write_output(files().at(0), "");
  folder.write("store/b/2024-10/cut.json", R"({"model_id": "b", "baseline_eligible": false, )");
  folder.write("store/other/baseline-1/cut.json", "");
  EXPECT_EQ(damage(), "");
  EXPECT_EQ(median(), 200);
}

TEST_F(a_history, does_not_take_cut_seeds_in_a_folder_by_month_for_no_baseline) {
  folder.write("store/b/2024-10/cut.json", R"({"perflane_schema": 1, "model_id": "b", "times)");
  EXPECT_THAT(damage(), mentions("cut.json"));
}

TEST_F(a_history, gains_no_part_of_a_batch_that_cannot_be_written_whole) {
  auto const batch = batch_of(seed, 100);
  folder.write("store/b/" + batch_folder(batch.at(0).batch), "in the way");
  EXPECT_THROW(records.append_batch(batch), std::system_error);
  EXPECT_THAT(values(), IsEmpty());
}

}  // namespace
}  // namespace perflane::test
