// The index is only a cache: whatever happens to it or to the files, the answers are the files'.

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "sample_store.hpp"
#include "store/index.hpp"

namespace perflane::test {
namespace {

class an_indexed_store : public a_store {
 protected:
  an_indexed_store() {
    for (int i = 1; i <= 3; ++i) {
      files.push_back(records.append(eligible_run(i, 40 * i)));
    }
    EXPECT_THAT(values(), ElementsAre(1, 2, 3));
  }

  [[nodiscard]] std::vector<double> baseline_values() const {
    std::vector<double> found;
    for (auto const& past : history()) {
      found.push_back(past.measured.value("tflops").value());
    }
    return found;
  }

  std::string const index_name = "store/.index/records-" + std::to_string(index_layout) + ".sqlite";
  std::vector<fs::path> files;
};

TEST_F(a_store, replays_its_index_in_the_order_of_a_remotes_checkpoint) {
  // Each part of the order has ties for the next one to break.
  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): the same store each time.
  constexpr std::array folders{"", "a/", "a/b/", "a-b/"};
  constexpr std::size_t count = 100;
  for (std::size_t i = 0; i < count; ++i) {
    auto run = eligible_run(1, static_cast<int>(random() % 2));
    run.sequence = static_cast<std::int64_t>(random() % 3);
    run.batch = random() % 2 == 0 ? "x" : "y";
    folder.write(
        std::string{"store/"} + folders.at(random() % folders.size()) + std::to_string(i) + ".json",
        to_json(run).dump());
  }
  std::vector<record_summary> replayed;
  records.for_each_trusted([&](record_summary const& run) { replayed.push_back(run); });
  ASSERT_EQ(replayed.size(), count);
  EXPECT_TRUE(std::ranges::is_sorted(replayed, is_replayed_before));
}

TEST_F(an_indexed_store, builds_a_deleted_index_again) {
  ASSERT_TRUE(fs::remove(folder / index_name));
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
  EXPECT_TRUE(fs::exists(folder / index_name));
}

TEST_F(an_indexed_store, builds_a_damaged_index_again) {
  auto const sound = read_file(folder / index_name, 1U << 20U);
  auto altered = sound;  // SQLite itself finds nothing wrong with this one.
  altered.replace(altered.find("hw-1"), 4, "hw-2");
  auto scribbled = sound;
  std::fill(scribbled.begin() + 4096, scribbled.end(), 'x');
  for (auto const& bytes : {std::string{"no database at all, and longer than a header"},
                            sound.substr(0, sound.size() / 2), scribbled, altered}) {
    folder.write(index_name, bytes);
    EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
    EXPECT_NE(read_file(folder / index_name, 1U << 20U), bytes);
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(an_indexed_store, replaces_a_database_with_other_tables) {
  fs::remove(folder / index_name);
  SQLite::Database{folder / index_name, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE}.exec(
      "CREATE TABLE records (other)");
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
}

TEST_F(an_indexed_store, does_without_an_index_that_it_cannot_write) {
  fs::remove_all(folder / "store/.index");
  folder.write("store/.index", "a file in the folder's place");
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
  records.append(eligible_run(4, 400));
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3, 4));
}

TEST_F(an_indexed_store, follows_what_others_do_to_folders_that_it_trusts) {
  std::this_thread::sleep_for(std::chrono::milliseconds{2100});
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
  SQLite::Database index{folder / index_name};
  auto const trusted =
      index.execAndGet("SELECT count(*) FROM folders WHERE stamp != 0 AND path LIKE 'b/%'")
          .getInt();
  ASSERT_EQ(trusted, 3);

  std::ofstream{files[2]} << to_json(eligible_run(30, 120)).dump();
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 30));
  fs::remove_all(files[1].parent_path());
  EXPECT_THAT(baseline_values(), ElementsAre(1, 30));
  // As rsync does, which sets the folder's time back.
  auto const before = fs::last_write_time(files[0].parent_path());
  std::ofstream{files[0].parent_path() / "new.json"} << to_json(eligible_run(5, 41)).dump();
  fs::last_write_time(files[0].parent_path(), before);
  EXPECT_THAT(baseline_values(), ElementsAre(1, 5, 30));
}

TEST_F(an_indexed_store, takes_a_file_once_another_tool_has_finished_it) {
  auto const text = to_json(eligible_run(4, 400)).dump();
  folder.write("store/theirs/slow.json", text.substr(0, 50));
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3));
  EXPECT_THAT(warnings, ElementsAre(mentions("slow.json", "incomplete")));
  folder.write("store/theirs/slow.json", text);
  EXPECT_THAT(baseline_values(), ElementsAre(1, 2, 3, 4));
}

TEST_F(an_indexed_store, enters_linked_folders_once) {
  folder.write("elsewhere/more.json", to_json(eligible_run(4, 400)).dump());
  fs::create_symlink(folder / "elsewhere", folder / "store/first");
  fs::create_symlink(folder / "elsewhere", folder / "store/second");
  fs::create_symlink(folder / "store", folder / "store/loop");
  EXPECT_THAT(values(), ElementsAre(1, 2, 3, 4));
  fs::remove(folder / "store/first");
  EXPECT_THAT(values(), ElementsAre(1, 2, 3, 4));
}

TEST(a_summary, survives_the_index_and_a_cut_one_is_refused) {
  auto const summary = summarize(run_of(50, 3, history_of({100})));
  auto const bytes = encode_summary(summary);
  record_summary read;
  ASSERT_TRUE(decode_summary(bytes, read));
  EXPECT_EQ(encode_summary(read), bytes);
  EXPECT_EQ(read.status_name, "REGRESSION");
  EXPECT_EQ(read.time, day(3));
  EXPECT_EQ(read.metrics.at(0).baseline, 100);
  EXPECT_EQ(read.metrics.at(0).share_of_peak, std::nullopt);
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_FALSE(decode_summary(bytes.substr(0, length), read));
  }
}

/// Mostly ordinary runs, on several machines and recipes, with seeds and shifts.
record random_run(std::mt19937& random, int on_day) {
  auto const one_in = [&](unsigned count) { return random() % count == 0; };
  json patch{{"baseline_eligible", !one_in(5)},
             {"run_source", one_in(3) ? "pr" : "scheduled_main"},
             {"gpu_uuid", "GPU-" + std::to_string(random() % 4)},
             {"recipe_fingerprint", one_in(100) ? "r2" : "r1"},
             {"baseline_seed", one_in(25)}};
  if (one_in(60)) {
    patch.update({{"baseline_reseed", true}, {"baseline_reseed_batch_index", 1}});
  }
  return edited(run_of(100 + 0.01 * static_cast<double>(random() % 400), on_day), patch);
}

TEST_F(a_store, opens_few_records_and_they_give_the_verdict_of_them_all) {
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same history each time.
  std::vector<record> all;
  for (int number = 0; number < 240; ++number) {
    records.append(all.emplace_back(random_run(random, number)));
    if (number % 10 != 9) {
      continue;
    }
    auto const identity = sample_identity();
    auto measured = measurement_of(99);
    measured.machine_id = "GPU-" + std::to_string(random() % 4);
    auto const verdict_from = [&](std::vector<record> const& history) {
      auto const judged = judge(measured, identity, history, {});
      return to_json(compose_record({identity, {}, day(0), measured}, judged)).dump();
    };
    EXPECT_EQ(verdict_from(history()), verdict_from(all)) << number;
    EXPECT_LE(history().size(), 30);
  }
}

}  // namespace
}  // namespace perflane::test
