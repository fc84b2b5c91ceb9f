#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <csignal>
#include <iostream>

#include "bench/workloads/storage/on_drive.hpp"
#include "workloads/storage/io_engine.hpp"

namespace perflane::bench::storage {
namespace {

using testing::HasSubstr;

/// Runs on each engine.
class storage_engine : public on_drive, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "io_uring" && !uring_problem().empty()) {
      GTEST_SKIP() << uring_problem();
    }
    on_drive::SetUp();
  }

  [[nodiscard]] std::unique_ptr<workload> ready(std::string const& name,
                                                param_values params) const {
    params.insert({{"io_engine", GetParam()}, {"bytes", 3 << 20}, {"depth", 4}});
    auto work = create(name, params);
    work->set_up();
    EXPECT_THAT(work->check(), passes());
    return work;
  }
};

INSTANTIATE_TEST_SUITE_P(each, storage_engine, testing::Values("io_uring", "threads"),
                         [](auto const& engine) { return engine.param; });

TEST_P(storage_engine, every_pattern_moves_its_bytes_and_reads_back_right) {
  for (auto const* access : {"read", "write", "mixed"}) {
    for (auto const* order : {"sequential", "random"}) {
      SCOPED_TRACE(testing::Message{} << access << ' ' << order);
      auto const work =
          ready("storage-io",
                {{"access", access}, {"order", order}, {"block_bytes", 20480}, {"seconds", 0}});
      EXPECT_EQ(work->describe().engine, GetParam());
      for (int i = 0; i < 2; ++i) {
        auto const taken = work->run();
        EXPECT_EQ(bytes_in(taken), 153 * 20480);
        EXPECT_LE(taken.metrics.at("depth_reached"), 4.0);
      }
      EXPECT_THAT(work->check_after_timing(), passes());
    }
  }
}

TEST_P(storage_engine, a_timed_mix_goes_round_a_small_file_without_racing_itself) {
  auto const work = ready(
      "storage-io",
      {{"access", "mixed"}, {"order", "random"}, {"bytes", 8192}, {"depth", 8}, {"seconds", 0.1}});
  EXPECT_GE(work->run().time_s, 0.1);
  EXPECT_THAT(work->check_after_timing(), passes());
}

/// Holds each request until all the slots have one, so it ends only if they are in flight together.
class full_queue final : public request_source {
 public:
  std::optional<transfer> start(std::size_t slot) noexcept override {
    if (std::exchange(started.at(slot), true)) {
      return std::nullopt;
    }
    ++in_flight;
    return transfer{{.bytes = 1}, &buffers.at(slot)};
  }

  void finish(std::size_t /*slot*/, std::int64_t result) noexcept override {
    for (int waits = 0; in_flight < 8 && waits < 10000; ++waits) {
      ::usleep(1000);
    }
    together += in_flight == 8 && result == 1 ? 1 : 0;
  }

  std::array<bool, 8> started{};
  std::array<std::byte, 8> buffers{};
  std::atomic<int> in_flight = 0;
  std::atomic<int> together = 0;
};

TEST_P(storage_engine, fills_the_queue) {
  descriptor const file{::open(folder->write("data", "x").c_str(), O_RDONLY)};
  full_queue source;
  (GetParam() == "io_uring" ? make_uring_engine(8) : make_thread_engine(8))
      ->run(file.get(), source);
  EXPECT_EQ(source.together, 8);
}

/// Gives ten requests, and logs a `+` as each starts and a `-` as each ends.
class logged_queue final : public request_source {
 public:
  std::optional<transfer> start(std::size_t slot) noexcept override {
    if (std::ranges::count(log, '+') == 10) {
      return std::nullopt;
    }
    log += '+';
    return transfer{{.bytes = 1}, &buffers.at(slot)};
  }

  void finish(std::size_t /*slot*/, std::int64_t result) noexcept override {
    log += result == 1 ? '-' : '!';
  }

  std::array<std::byte, 4> buffers{};
  std::string log;
};

TEST(storage_uring, refills_the_queue_after_each_batch_of_completions) {
  if (!uring_problem().empty()) {
    GTEST_SKIP() << uring_problem();
  }
  test::scratch_folder const folder;
  descriptor const file{::open(folder.write("data", "x").c_str(), O_RDONLY)};
  auto const log_with = [&](io_batches batches) {
    logged_queue source;
    make_uring_engine(4, batches)->run(file.get(), source);
    return source.log;
  };
  EXPECT_EQ(log_with({}), "++++-+-+-+-+-+-+----");
  EXPECT_EQ(log_with({.submit = 4, .complete_min = 3, .complete_max = 3}), "++++---+++---+++----");
}

TEST_P(storage_engine, a_timed_read_notices_a_wrong_stamp_even_if_it_then_heals) {
  auto const work = ready("storage-io", {});
  flip_a_bit(2 << 20);
  std::ignore = work->run();
  flip_a_bit(2 << 20);
  EXPECT_THAT(work->check_after_timing(), fails_with("timed reads: the data at offset 2097152"));
}

TEST_P(storage_engine, one_wrong_bit_in_the_last_byte_fails_before_and_after_timing) {
  auto const work = ready("storage-io", {{"order", "random"}, {"bytes", (3 << 20) + 4096}});
  flip_a_bit((3 << 20) + 4095);
  EXPECT_THAT(work->check(), fails_with("offset 3145728"));
  EXPECT_THAT(work->check_after_timing(), fails_with("the file: the data at offset 3145728"));
}

TEST_P(storage_engine, a_lost_write_fails) {
  auto const work = ready("storage-io", {{"access", "write"}});
  auto const before = read_file(scratch_path(), 4 << 20);
  std::ignore = work->run();
  descriptor const file{::open(scratch_path().c_str(), O_WRONLY)};
  write_all(file, before.substr(0, 4096), "the file");
  ::fsync(file.get());
  ::posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
  EXPECT_THAT(work->check_after_timing(), fails_with("offset 0"));
}

TEST_P(storage_engine, a_failed_request_is_an_error_and_no_rate) {
  auto const work = ready("storage-io", {{"depth", 1}});
  fs::resize_file(scratch_path(), 1 << 20);
  EXPECT_THAT([&] { return work->run(); },
              testing::ThrowsMessage<std::runtime_error>(
                  HasSubstr("cannot read 1048576 bytes at offset 1048576 of the scratch file")));
}

TEST_P(storage_engine, a_checkpoint_is_written_anew_and_synced_on_the_clock) {
  auto const work = ready("storage-checkpoint", {{"block_bytes", 1 << 20}});
  fs::resize_file(scratch_path(), 5 << 20);
  auto const taken = work->run();
  EXPECT_EQ(fs::file_size(scratch_path()), 3 << 20);
  EXPECT_EQ(bytes_in(taken), 3 << 20);
  EXPECT_GT(taken.metrics.at("fsync_s"), 0.0);
  EXPECT_LT(taken.metrics.at("fsync_s"), taken.time_s);
  EXPECT_THAT(work->check_after_timing(), passes());
}

TEST_P(storage_engine, a_model_load_brings_every_byte_and_notices_a_wrong_one) {
  auto const work = create(
      "storage-model-load",
      {{"to", "host"}, {"bytes", 5 << 20}, {"block_bytes", 1 << 18}, {"io_engine", GetParam()}});
  expect_sound(*work);
  flip_a_bit(4'000'001);
  std::ignore = work->run();
  EXPECT_THAT(work->check_after_timing(), fails_with("loaded model: the data at offset 3997696"));
}

using storage_folder = on_drive;

TEST_F(storage_folder, holds_nothing_even_after_a_kill) {
  auto const start_and_die = [&] {
    auto const work = create("storage-io", {{"bytes", 1 << 20}});
    work->set_up();
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(start_and_die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(fs::is_empty(folder->path()));
}

TEST_F(storage_folder, a_file_found_in_the_page_cache_is_no_measurement) {
  auto const work = create("storage-io", {{"bytes", 1 << 20}});
  work->set_up();
  std::ignore = read_file(scratch_path(), 4 << 20);
  EXPECT_THAT([&] { return work->check_after_timing(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("through the page cache")));
}

TEST_F(storage_folder, too_little_space_skips_and_writes_nothing) {
  auto const file = folder->write("j.fio", "[a]\nsize=16t\nnumjobs=256");
  auto const work = create("storage-fio", {{"job_file", file}});
  EXPECT_THAT(work->describe().skip_reason, HasSubstr("needs 4503600 GB"));
  EXPECT_THAT([&] { work->set_up(); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("free; name another folder")));
}

bool is_open_to_all(fs::path const& path) {
  return (fs::status(path).permissions() & fs::perms::others_exec) != fs::perms::none &&
         (!path.has_relative_path() || is_open_to_all(path.parent_path()));
}

TEST_F(storage_folder, needs_no_root_and_skips_where_it_may_not_write) {
  constexpr uid_t nobody = 65534;
  fs::create_directory(*folder / "closed");
  fs::permissions(*folder / "closed", fs::perms{0555});
  fs::permissions(folder->path(), fs::perms::all);
  auto const run_unprivileged = [&] {
    if (::geteuid() == 0 && ::setuid(nobody) != 0) {
      std::_Exit(2);
    }
    auto const work = create("storage-io", {{"bytes", 1 << 20}, {"access", "mixed"}});
    work->set_up();
    auto const closed =
        create_workload("storage-io", {{"bytes", 1 << 20}, {"scratch_dir", *folder / "closed"}});
    std::cerr << closed->describe().skip_reason;
    std::_Exit(work->check().passed && work->check_after_timing().passed ? 0 : 1);
  };
  if (::geteuid() == 0 && !is_open_to_all(folder->path())) {
    GTEST_SKIP() << "only root can reach " << folder->path();
  }
  EXPECT_EXIT(run_unprivileged(), testing::ExitedWithCode(0),
              "cannot make a file in .*closed: Permission denied; name another folder");
}

/// Answers one system call as Docker's default profile does, in this process only.
void forbid(unsigned call) {
  std::array<sock_filter, 4> program{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  sock_fprog const filter{program.size(), program.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

TEST_F(storage_folder, where_io_uring_is_forbidden_threads_do_the_work_and_say_so) {
  if (!uring_problem().empty()) {
    GTEST_SKIP() << uring_problem();
  }
  auto const run_without = [&](unsigned call) {
    forbid(call);
    auto const work = create("storage-io", {{"bytes", 1 << 20}});
    work->set_up();
    std::cerr << work->describe().engine << ", " << work->notes().at("io_uring") << ", "
              << create("storage-io", {{"io_engine", "io_uring"}})->describe().skip_reason;
    std::_Exit(work->check().passed ? 0 : 1);
  };
  for (unsigned const call : {SYS_io_uring_setup, SYS_io_uring_enter}) {
    EXPECT_EXIT(run_without(call), testing::ExitedWithCode(0),
                "threads, unavailable: .*not permitted, needs io_uring");
  }
}

TEST(storage_params, tmpfs_is_never_passed_off_as_a_drive) {
  if (drive_under("/dev/shm").file_system != "tmpfs" || ::access("/dev/shm", W_OK) != 0) {
    GTEST_SKIP() << "/dev/shm is not a writable tmpfs";
  }
  auto const work = create_workload("storage-io", {{"scratch_dir", "/dev/shm"}});
  EXPECT_THAT(work->describe().skip_reason, HasSubstr("is on tmpfs"));
  // The probe finds it too, without knowing the name. Linux takes O_DIRECT there from 6.6 on.
  EXPECT_THAT(direct_io_problem("/dev/shm"), testing::ContainsRegex("(ignores|refuses) O_DIRECT"));
}

TEST(storage_params, the_param_outranks_the_variable_and_neither_may_name_a_file) {
  test::scratch_folder const folder;
  test::scoped_variable const variable{"PERFLANE_SCRATCH_DIR", folder.write("mine", "kept")};
  EXPECT_EQ(refused_key("storage-io", {}), "PERFLANE_SCRATCH_DIR");
  EXPECT_EQ(refused_key("storage-io", {{"scratch_dir", folder / "."}}), "");
  EXPECT_EQ(refused_key("storage-io", {{"scratch_dir", folder / "absent"}}), "params.scratch_dir");
  EXPECT_EQ(read_system_file(folder / "mine"), "kept");
}

TEST(storage_params, the_defaults_are_the_documented_jobs) {
  auto const job_of = [](std::string const& name, param_values const& params = {}) {
    return create_workload(name, params)->notes().at("job");
  };
  EXPECT_EQ(job_of("storage-io"),
            "sequential, reads of 1048576 bytes, 1 file(s) of 2147483648 bytes, depth 32, "
            "O_DIRECT");
  EXPECT_EQ(job_of("storage-io", {{"order", "random"}, {"access", "mixed"}}),
            "random, reads of 4096 bytes, writes of 4096 bytes, 70% reads, 1 file(s) of 1073741824 "
            "bytes, depth 64, O_DIRECT, for 0.3 s");
  EXPECT_EQ(job_of("storage-checkpoint"),
            "sequential, writes of 8388608 bytes, 1 file(s) of 1073741824 bytes, depth 4, "
            "O_DIRECT, fsync at the end");
  EXPECT_EQ(job_of("storage-model-load"),
            "sequential, reads of 4194304 bytes, 1 file(s) of 2147483648 bytes, depth 8, O_DIRECT");
}

TEST(storage_params, what_cannot_work_is_refused) {
  EXPECT_EQ(refused_key("storage-io", {{"block_bytes", 4000}}), "params.block_bytes");
  EXPECT_EQ(refused_key("storage-io", {{"bytes", 4096}}), "params.bytes");
  EXPECT_EQ(refused_key("storage-io", {{"depth", 0}}), "params.depth");
  EXPECT_EQ(refused_key("storage-io", {{"read_percent", 50}}), "params.read_percent");
}

}  // namespace
}  // namespace perflane::bench::storage
