#include <fmt/format.h>

#include "bench/workloads/storage/on_drive.hpp"
#include "support/error.hpp"
#include "workloads/storage/fio_jobs.hpp"
#include "workloads/storage/job_workload.hpp"

namespace perflane::bench::storage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

fs::path job_file(std::string const& name) { return fs::path{FIO_JOBS} / name; }

std::vector<std::string> summaries_of(fs::path const& file) {
  std::vector<std::string> summaries;
  for (auto const& job : read_fio_jobs(file).jobs) {
    summaries.push_back(job.name + ": " + summary_of(job));
  }
  return summaries;
}

std::vector<std::string> sizes_in(std::string const& name) {
  std::vector<std::string> sizes;
  for (auto const& job : read_fio_jobs(job_file(name)).jobs) {
    sizes.push_back(fmt::format("{} {} {}", job.name, job.read_block, job.bytes));
  }
  return sizes;
}

std::string refusal_of_file(fs::path const& file) {
  try {
    std::ignore = read_fio_jobs(file);
  } catch (input_error const& error) {
    return error.what();
  }
  return "(accepted)";
}

io_job job_with(std::string const& lines) {
  test::scratch_folder const folder;
  return read_fio_jobs(folder.write("j.fio", "[j]\nsize=1m\n" + lines)).jobs.at(0);
}

// The expected sizes are those of real runs of fio 3.33.
TEST(fio_file, sizes_have_fios_meaning) {
  EXPECT_THAT(sizes_in("suffixes.fio"),
              ElementsAre("plain 4096 8388608", "with_b 4096 8388608", "iec 4000 8000000",
                          "iec_no_b 4096 8388608", "hex 4096 8388608"));
  EXPECT_THAT(sizes_in("kb_base_1000.fio"),
              ElementsAre("inherited 4000 8000000", "same_section 4096 8388608",
                          "plain 4000 8000000", "iec 4096 8388608", "iec_no_b 4000 8000000"));
}

TEST(fio_file, any_section_that_starts_with_global_is_global) {
  test::scratch_folder const folder;
  auto const plan = read_fio_jobs(
      folder.write("j.fio", "[global]\nsize=4m\n[global-big]\nbs=1m\nrw=write\n[Global]"));
  ASSERT_EQ(plan.jobs.size(), 1);
  EXPECT_EQ(plan.jobs[0].write_block, 1 << 20);
  EXPECT_FALSE(plan.jobs[0].reads());
}

TEST(fio_file, flags_aliases_comments_globals_and_variables_are_read) {
  test::scoped_variable const size{"CKPT_SIZE", "1m"};
  EXPECT_THAT(
      summaries_of(job_file("syntax.fio")),
      ElementsAre(
          "load: sequential, reads of 131072 bytes, 2 file(s) of 4194304 bytes, depth 1, buffered",
          HasSubstr("random, reads of 4096 bytes, writes of 16384 bytes, 70% reads, 1 file(s) of "
                    "2097152 bytes"),
          HasSubstr("from_env: sequential, writes of 65536 bytes, 1 file(s) of 1048576 bytes"),
          HasSubstr("4194304 bytes, depth 1, buffered, for 0.5 s, after the jobs before it")));
}

TEST(fio_file, depth_counts_only_with_an_engine_that_queues) {
  EXPECT_THAT(summaries_of(job_file("sync_depth.fio")),
              ElementsAre(HasSubstr("2 file(s) of 4194304 bytes, depth 1,")));
  EXPECT_EQ(job_with("iodepth=32\nioengine=libaio").depth, 32);
}

TEST(fio_file, the_other_options_are_read) {
  EXPECT_EQ(job_with("runtime=2").runtime_s, 2.0);
  EXPECT_EQ(job_with("runtime=1m").runtime_s, 60.0);
  EXPECT_EQ(job_with("ramp_time=250000us").ramp_s, 0.25);
  EXPECT_EQ(job_with("rwmixwrite=10\nrw=rw").read_percent, 90);
  EXPECT_EQ(job_with("rw=write\nrwmixread=70").read_percent, 0);
  EXPECT_EQ(job_with("bs=,8k").read_block, 4096);
  EXPECT_EQ(job_with("bs=,8k").write_block, 8192);
  EXPECT_EQ(job_with("bs=8k,").write_block, 4096);
  EXPECT_TRUE(job_with("buffered=0").direct);
  EXPECT_EQ(job_with("name=My Job").name, "my_job");
}

TEST(fio_file, harmless_options_leave_the_work_as_it_is) {
  EXPECT_EQ(summary_of(job_with("verify=0\ngtod_reduce=1\nnrfiles=1\nfilename=bench.dat\n"
                                "write_bw_log=bw\niodepth_batch_submit=16")),
            summary_of(job_with("")));
}

TEST(fio_file, takes_any_kind_of_the_hosts_memory_and_no_other) {
  for (auto const* const option : {"iomem=malloc", "iomem=mmaphuge", "mem=shmhuge"}) {
    EXPECT_EQ(summary_of(job_with(option)), summary_of(job_with("")));
  }
  EXPECT_ANY_THROW(std::ignore = job_with("iomem=cudamalloc"));
}

// The expected amounts are those of real runs of fio 3.33.
TEST(fio_file, filesize_sets_the_file_and_a_smaller_size_the_amount) {
  EXPECT_THAT(summary_of(job_with("filesize=512k")),
              testing::EndsWith("of 524288 bytes, depth 1, buffered"));
  EXPECT_THAT(summary_of(job_with("filesize=2m")),
              HasSubstr("of 2097152 bytes, depth 1, buffered, moving 1048576 bytes"));
  EXPECT_EQ(job_with("filesize=2m\nio_size=3m").loop_bytes, 3 << 20);
  EXPECT_EQ(job_with("bsrange=8k-8k\nbs=16k").read_block, 8192);
  test::scratch_folder const folder;
  EXPECT_THAT(summaries_of(folder.write("j.fio", "[a]\nfilesize=8m")),
              ElementsAre(testing::EndsWith("of 8388608 bytes, depth 1, buffered")));
}

TEST(fio_file, batches_are_fitted_to_the_depth) {
  auto const batches = [](std::string const& lines) {
    return job_with("ioengine=libaio\niodepth=16\n" + lines).batches;
  };
  EXPECT_EQ(batches("iodepth_batch_submit=8\niodepth_batch_complete_max=99"),
            (io_batches{8, 1, 16}));
  EXPECT_EQ(batches("iodepth_batch=0\niodepth_batch_complete=4"), (io_batches{16, 4, 4}));
  EXPECT_EQ(batches("iodepth_batch_complete_min=0"), io_batches{});
}

TEST(fio_file, a_filename_chooses_only_the_folder_and_never_a_device) {
  test::scratch_folder const folder;
  auto const file_with = [&](std::string const& lines) {
    return folder.write("j.fio", "[j]\nsize=1m\n" + lines);
  };
  EXPECT_EQ(read_fio_jobs(file_with("filename=bench.dat")).folder, "");
  EXPECT_EQ(read_fio_jobs(file_with("filename=/mnt/ssd/bench.dat")).folder, "/mnt/ssd");
  EXPECT_EQ(read_fio_jobs(file_with("directory=/mnt\nfilename=ssd/bench.dat")).folder, "/mnt/ssd");
  fs::create_symlink("/dev/null", folder / "link");
  for (auto const& lines : std::vector<std::string>{
           "filename=/dev/absent", "filename=/mnt/../dev/absent", "filename=absent\ndirectory=/dev",
           "filename=-", "filename=" + (folder / "link")}) {
    EXPECT_THAT(refusal_of_file(file_with(lines)), HasSubstr(R"(:3: "filename" names a device)"));
  }
}

TEST(fio_file, every_refused_option_is_named_once_and_only_a_slip_gets_a_hint) {
  test::scratch_folder const folder;
  auto const file = folder.write("j.fio", "[global]\nrate=1m\n[a]\nsise=1m\n[b]\nrate=2m\nbs=0");
  EXPECT_EQ(refusal_of_file(file),
            file +
                R"(:2: "rate" is not an option that perflane supports. Line 4: "sise" is not an )"
                R"(option that perflane supports; did you mean "size"? Line 7: "bs" is "0"; )"
                "write from 1 to 268435456 bytes");
}

TEST(fio_file, no_two_jobs_share_a_metric) {
  test::scratch_folder const folder;
  auto const plan = read_fio_jobs(folder.write("j.fio", "[global]\nsize=1m\n[a]\nrw=rw\n[A-read]"));
  EXPECT_EQ(plan.jobs.at(1).name, "a_read_2");  // The mixed job has a_read_gbps.
}

TEST(fio_file, what_fio_would_fail_on_or_misread_is_refused_by_line) {
  test::scoped_variable const size{"CKPT_SIZE", std::nullopt};
  test::scoped_variable const target{"TARGET_DIR", "."};
  EXPECT_THAT(refusal_of_file(job_file("decimal_size.fio")),
              HasSubstr(R"(decimal_size.fio:6: "size" is "1.5m"; write a whole number)"));
  EXPECT_THAT(refusal_of_file(job_file("syntax.fio")),
              HasSubstr(R"(syntax.fio:25: "size" uses the variable CKPT_SIZE)"));
  EXPECT_THAT(refusal_of_file(job_file("direct.fio")),
              HasSubstr(R"(direct.fio:14: "bs" is 4000 bytes, but direct=1 needs)"));
}

TEST(fio_file, anything_unsupported_is_refused_by_name_and_line) {
  test::scratch_folder const folder;
  for (auto const& [lines, expected] : std::map<std::string, std::string>{
           {"verify=crc32c", R"(:3: "verify" is supported only as 0)"},
           {"sync=1", R"(:3: "sync" is supported only as 0 or none)"},
           {"bsrange=4k-8k", R"(:3: "bsrange" gives several block sizes)"},
           {"filesize=1m-2m", R"(:3: "filesize" is "1m-2m")"},
           {"iodpeth=4", R"(did you mean "iodepth")"},
           {"filename=a:b", R"(:3: "filename" has a colon)"},
           {"[k]\nsize=1m\nfilename=/x/f", R"(:5: "filename" is not in the folder)"},
           {"include other.fio", R"(:3: "include other.fio" is not an option)"},
           {"ioengine=mmap", R"(:3: "ioengine" is "mmap", which is not supported)"},
           {"rw=trim", R"(:3: "rw" is "trim")"},
           {"size=50%", R"(:3: "size" is "50%")"},
           {"size=(2*1024*1024)", R"(:3: "size" is)"},
           {"size=99999999999999999p", R"(:3: "size" is)"},
           {"bs=0", R"(:3: "bs" is "0")"},
           {"bs=", R"(:3: "bs" is "")"},
           {"bs=4099", R"(:3: "bs" leaves no room)"},
           {"bs=2m", R"(:1: "j" has a size of 1048576 bytes, less than)"},
           {"direct=yes", R"(:3: "direct" is "yes"; write 0 or 1)"},
           {"numjobs=-1", R"(:3: "numjobs" is "-1")"},
           {"runtime=1.5", R"(:3: "runtime" is "1.5")"},
           {"invalidate=0", R"(:3: "invalidate" is 0)"},
           {"time_based", R"(:1: "j" is time_based, so it needs a runtime)"},
           {"[k]", R"(:3: "k" has no size)"},
           {"[k", ":3: is not a section's heading"},
           {"[k]\nsize=1m\ndirectory=/x", R"(:5: "directory" is not in the folder)"}}) {
    EXPECT_THAT(refusal_of_file(folder.write("j.fio", "[j]\nsize=1m\n" + lines)),
                HasSubstr(expected));
  }
  EXPECT_THAT(refusal_of_file(folder.write("j.fio", "size=1m")), HasSubstr("outside any section"));
  EXPECT_THAT(refusal_of_file(folder.write("j.fio", "[global]")), HasSubstr("holds no job"));
  EXPECT_THAT(refusal_of_file(folder / "none.fio"), HasSubstr("cannot be read"));
}

TEST(fio_file, reads_alike_however_it_was_saved) {
  test::scratch_folder const folder;
  std::string const clean = "[a]\nsize=2m\nrw=write\n";
  std::string wide = "\xFF\xFE";
  for (char const letter : clean) {
    wide += {letter, '\0'};
  }
  auto const expected = summaries_of(folder.write("j.fio", clean));
  for (std::string const& saved : {wide, std::string{"\xEF\xBB\xBF[a]\r\nsize=2m\r\nrw=write"},
                                   std::string{"; caf\xE9\r [a] \r\r\tsize = 2M \rrw=write\xA0"}}) {
    EXPECT_EQ(summaries_of(folder.write("j.fio", saved)), expected);
  }
  EXPECT_THAT(refusal_of_file(folder.write("j.fio", "[a]\r\n\r\nx")), HasSubstr(":3:"));
}

using fio_run = on_drive;

TEST_F(fio_run, buffered_jobs_of_odd_sizes_are_checked_and_called_buffered) {
  test::scoped_variable const size{"CKPT_SIZE", "1m"};
  for (auto const* name : {"suffixes.fio", "syntax.fio"}) {
    auto const work = create("storage-fio", {{"job_file", job_file(name).string()}});
    EXPECT_EQ(work->describe().engine, "buffered threads");
    work->set_up();
    EXPECT_THAT(work->check(), passes());
    EXPECT_EQ(work->run().metrics.size(), work->describe().metrics.size());
    EXPECT_THAT(work->check_after_timing(), passes());
  }
}

TEST_F(fio_run, copies_and_loops_add_up_and_repeated_names_stay_apart) {
  auto const file = folder->write("j.fio",
                                  "[global]\ndirect=1\nbs=64k\nsize=1m\n[a]\nnumjobs=3\nloops=2\n"
                                  "[a]\nstonewall\nrw=write\nfdatasync=8\nramp_time=1ms\n");
  auto const work = create("storage-fio", {{"job_file", file}});
  work->set_up();
  auto const taken = work->run();
  // Behind a stonewall the two times add up, and each is its job's requests over its rate.
  EXPECT_NEAR(96 / taken.metrics.at("a_iops") + 16 / taken.metrics.at("a_2_iops"), taken.time_s,
              1e-9);
  EXPECT_THAT(work->check_after_timing(), passes());
}

TEST_F(fio_run, a_buffered_read_comes_from_the_drive_in_every_loop) {
  auto const bytes_from_drives = [] {
    auto const counters = read_system_file("/proc/self/io");
    auto const at = counters.find("read_bytes:");
    return at == std::string::npos ? 0 : std::stoll(counters.substr(at + 11));
  };
  auto const measure = [&](std::string const& option) {
    auto const file = folder->write("j.fio", "[a]\nsize=1m\nbs=64k\nloops=3\n" + option);
    auto const work = create("storage-fio", {{"job_file", file}});
    work->set_up();
    auto const before = bytes_from_drives();
    std::ignore = work->run();
    return bytes_from_drives() - before;
  };
  if (measure("direct=1") < 3 << 20) {
    GTEST_SKIP() << "this kernel does not count a process's reads";
  }
  EXPECT_GE(measure("direct=0"), 3 << 20);
}

TEST_F(fio_run, a_named_file_is_left_alone_and_io_size_is_what_moves) {
  auto const named = folder->write("bench.dat", "the user's");
  auto const file =
      folder->write("j.fio",
                    "[a]\nrw=randwrite\nbs=64k\nsize=1m\nio_size=3m\nioengine=libaio\n"
                    "iodepth=8\niodepth_batch=8\niodepth_batch_complete_max=8\nfilename=" +
                        named);
  auto const work = create_workload("storage-fio", {{"job_file", file}});
  work->set_up();
  EXPECT_THAT(work->check(), passes());
  auto const taken = work->run();
  EXPECT_NEAR(taken.metrics.at("a_iops") * taken.time_s, 48, 1e-6);
  EXPECT_THAT(work->check_after_timing(), passes());
  EXPECT_EQ(work->notes().at("folder"), fs::canonical(folder->path()));
  EXPECT_EQ(work->notes().at("disk_size_bytes"),
            std::to_string(fs::space(folder->path()).capacity));
  EXPECT_THAT(work->notes().at("filename"), HasSubstr("not opened"));
  EXPECT_EQ(read_file(named, 100), "the user's");
}

TEST_F(fio_run, waiting_for_a_batch_is_not_left_to_threads) {
  auto const file = folder->write(
      "j.fio", "[a]\nsize=1m\nioengine=libaio\niodepth=8\niodepth_batch_complete_min=4");
  auto const work = create("storage-fio", {{"job_file", file}, {"io_engine", "threads"}});
  EXPECT_THAT(work->describe().skip_reason, HasSubstr("needs io_uring"));
}

TEST_F(fio_run, uses_the_jobs_directory) {
  auto const file = folder->write("j.fio", "[a]\nsize=1m\ndirectory=${TARGET_DIR}");
  test::scoped_variable const target{"TARGET_DIR", folder->path()};
  EXPECT_EQ(create_workload("storage-fio", {{"job_file", file}})->notes().at("folder"),
            fs::canonical(folder->path()));
}

}  // namespace
}  // namespace perflane::bench::storage
