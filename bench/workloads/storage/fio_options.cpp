#include "workloads/storage/fio_options.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/text.hpp"
#include "workloads/storage/fio_values.hpp"

namespace perflane::bench::storage {
namespace {

using option_reader = std::function<void(fio_line const&, fio_settings&)>;

template <typename Value>
std::vector<std::string> keys_of(std::map<std::string, Value> const& table) {
  std::vector<std::string> keys;
  keys.reserve(table.size());
  for (auto const& entry : table) {
    keys.push_back(entry.first);
  }
  return keys;
}

template <typename Value>
Value one_of(fio_line const& option, std::map<std::string, Value> const& choices) {
  auto const found = choices.find(option.value);
  if (found == choices.end()) {
    option.reject(fmt::format("is \"{}\", which is not supported; write one of {}",
                              option.value.substr(0, 80), fmt::join(keys_of(choices), ", ")));
  }
  return found->second;
}

void read_pattern(fio_line const& option, fio_settings& into) {
  constexpr int mixed = -1;
  into.job.read_percent = one_of<int>(option, {{"read", 100},
                                               {"randread", 100},
                                               {"write", 0},
                                               {"randwrite", 0},
                                               {"rw", mixed},
                                               {"readwrite", mixed},
                                               {"randrw", mixed}});
  into.is_mixed = into.job.read_percent == mixed;
  into.job.random = option.value.starts_with("rand");
}

/// One size for both, or "READ,WRITE" with either left empty.
void read_block_sizes(fio_line const& option, fio_settings& into) {
  auto const read = [&](std::string const& text, std::size_t& block) {
    if (!text.empty() || option.value.size() < 2) {
      block =
          fio_bytes({option.place, option.key, trimmed(text)}, into.kb_base, {1, max_block_bytes});
    }
  };
  auto const comma = option.value.find(',');
  read(option.value.substr(0, comma), into.job.read_block);
  read(comma == std::string::npos ? option.value : option.value.substr(comma + 1),
       into.job.write_block);
  into.block_size = option;
}

/// A range of block sizes whose two ends are equal.
void read_block_range(fio_line const& option, fio_settings& into) {
  auto const dash = option.value.find_first_of("-:");
  auto const end_of = [&](std::string const& text) {
    return fio_bytes({option.place, option.key, text}, into.kb_base, {1, max_block_bytes});
  };
  if (dash == std::string::npos || option.value.find(',') != std::string::npos ||
      end_of(option.value.substr(0, dash)) != end_of(option.value.substr(dash + 1))) {
    option.reject("gives several block sizes, which is not supported; choose one with \"bs\"");
  }
  into.range_block = end_of(option.value.substr(0, dash));
  into.block_size = option;
}

void read_engine(fio_line const& option, fio_settings& into) {
  into.job.blocking = one_of<bool>(option, {{"sync", true},
                                            {"psync", true},
                                            {"pvsync", true},
                                            {"pvsync2", true},
                                            {"io_uring", false},
                                            {"libaio", false},
                                            {"posixaio", false}});
}

/// Any kind of the host's memory gets a page_buffer. Other kinds, such as a GPU's, are refused.
void read_memory_kind(fio_line const& option, fio_settings& /*into*/) {
  std::ignore = one_of<bool>(
      option,
      {{"malloc", true}, {"mmap", true}, {"shm", true}, {"mmaphuge", true}, {"shmhuge", true}});
}

option_reader flag_into(bool io_job::*member) {
  return [=](auto const& option, auto& into) { into.job.*member = fio_flag(option); };
}

option_reader count_into(int io_job::*member, bounds<std::int64_t> allowed) {
  return [=](auto const& option, auto& into) { into.job.*member = fio_count(option, allowed); };
}

option_reader seconds_into(double io_job::*member) {
  return [=](auto const& option, auto& into) { into.job.*member = fio_seconds(option); };
}

option_reader batch_into(std::size_t io_batches::*member) {
  return [=](auto const& option, auto& into) {
    into.job.batches.*member = fio_count(option, {0, 1 << 20});
  };
}

/// For an option that is supported only at the values with which fio does what perflane does.
option_reader only(std::vector<std::string> const& values, std::string const& remark = "") {
  return [=](auto const& option, auto& /*into*/) {
    if (std::ranges::count(values, option.value) == 0) {
      option.reject(fmt::format("is supported only as {}{}", fmt::join(values, " or "), remark));
    }
  };
}

/// Adds the options that leave the job's requests as they are.
void add_harmless_options(std::map<std::string, option_reader>& readers) {
  readers.insert({{"verify", only({"0"}, ", since perflane always checks the data off the clock")},
                  {"sync", only({"0", "none"}, "; fsync=1 syncs every write")},
                  {"fallocate", only({"native", "posix", "1"})},
                  {"continue_on_error", only({"none", "0"})},
                  {"random_distribution", only({"random"})},
                  {"nrfiles", only({"1"})},
                  {"offset", only({"0"})},
                  {"startdelay", only({"0"})}});
  // clang-format off
  for (auto const* const key : {
           // How fio reports.
           "description", "group_reporting", "new_group", "gtod_reduce", "clocksource", "disk_util",
           "disable_lat", "disable_clat", "disable_slat", "disable_bw", "disable_bw_measurement",
           "lat_percentiles", "clat_percentiles", "slat_percentiles", "percentile_list",
           "unified_rw_reporting", "write_bw_log", "write_iops_log", "write_lat_log",
           "log_avg_msec", "per_job_logs",
           // Ways that do not differ here.
           "thread", "unlink", "create_serialize", "exitall_on_error", "randrepeat", "randseed",
           "allrandrepeat", "norandommap", "random_generator", "refill_buffers", "scramble_buffers",
           // Void without `verify`.
           "do_verify", "verify_fatal", "verify_dump",
           // Read ahead of the others.
           "kb_base"}) {
    // clang-format on
    readers[key] = [](auto const& /*option*/, auto& /*into*/) {};
  }
}

std::map<std::string, option_reader> make_option_readers() {
  constexpr std::int64_t many = 1'000'000;
  std::map<std::string, option_reader> readers{
      {"rw", read_pattern},
      {"readwrite", read_pattern},
      {"bs", read_block_sizes},
      {"blocksize", read_block_sizes},
      {"bsrange", read_block_range},
      {"blocksize_range", read_block_range},
      {"ioengine", read_engine},
      {"iomem", read_memory_kind},
      {"mem", read_memory_kind},
      {"iodepth_batch", batch_into(&io_batches::submit)},
      {"iodepth_batch_submit", batch_into(&io_batches::submit)},
      {"iodepth_batch_complete", batch_into(&io_batches::complete_min)},
      {"iodepth_batch_complete_min", batch_into(&io_batches::complete_min)},
      {"iodepth_batch_complete_max", batch_into(&io_batches::complete_max)},
      {"direct", flag_into(&io_job::direct)},
      {"time_based", flag_into(&io_job::time_based)},
      {"end_fsync", flag_into(&io_job::end_fsync)},
      {"overwrite", flag_into(&io_job::overwrite)},
      {"stonewall", flag_into(&io_job::stonewall)},
      {"wait_for_previous", flag_into(&io_job::stonewall)},
      {"numjobs", count_into(&io_job::copies, {1, 256})},
      {"loops", count_into(&io_job::loops, {1, many})},
      {"fsync", count_into(&io_job::fsync_every, {0, many})},
      {"fdatasync", count_into(&io_job::fdatasync_every, {0, many})},
      {"runtime", seconds_into(&io_job::runtime_s)},
      {"timeout", seconds_into(&io_job::runtime_s)},
      {"ramp_time", seconds_into(&io_job::ramp_s)}};
  readers["name"] = [](auto const& option, auto& into) { into.job.name = option.value; };
  readers["directory"] = [](auto const& option, auto& into) { into.directory = option; };
  readers["filename"] = [](auto const& option, auto& into) { into.filename = option; };
  readers["buffered"] = [](auto const& option, auto& into) { into.job.direct = !fio_flag(option); };
  readers["size"] = [](auto const& option, auto& into) {
    into.job.bytes = fio_bytes(option, into.kb_base, {1, max_file_bytes});
  };
  readers["filesize"] = [](auto const& option, auto& into) {
    into.file_bytes = fio_bytes(option, into.kb_base, {1, max_file_bytes});
  };
  readers["io_size"] = readers["io_limit"] = [](auto const& option, auto& into) {
    into.job.loop_bytes = fio_bytes(option, into.kb_base, {1, max_file_bytes});
  };
  readers["iodepth"] = [](auto const& option, auto& into) {
    into.job.depth = fio_count(option, {1, max_depth});
  };
  readers["rwmixread"] = [](auto const& option, auto& into) {
    into.mixed_read_percent = fio_count(option, {0, 100});
  };
  readers["rwmixwrite"] = [](auto const& option, auto& into) {
    into.mixed_read_percent = 100 - fio_count(option, {0, 100});
  };
  readers["invalidate"] = [](auto const& option, auto& /*into*/) {
    if (!fio_flag(option)) {
      option.reject("is 0, which would time the page cache; remove it");
    }
  };
  add_harmless_options(readers);
  return readers;
}

void apply_fio_option(fio_line const& option, fio_settings& settings) {
  static auto const readers = make_option_readers();
  auto const reader = readers.find(option.key);
  if (reader == readers.end()) {
    auto const meant = nearest_name(option.key, keys_of(readers));
    option.reject("is not an option that perflane supports" +
                  (meant.empty() ? "" : fmt::format("; did you mean \"{}\"?", meant)));
  }
  reader->second(option, settings);
}

}  // namespace

fs::path fio_settings::target() const {
  // fio puts the directory before any name, even one that starts at the root.
  return (directory && !directory->value.empty() ? directory->value + '/' : "") +
         (filename ? filename->value : "");
}

void apply_fio_section(fio_section const& section, fio_settings& settings, fio_refusals& refusals) {
  for (auto const& option : section.options) {
    if (option.key == "kb_base") {
      refusals.attempt(option, [&] {
        settings.kb_base = one_of<int>(option, {{"1000", 1000}, {"1024", 1024}});
      });
    }
  }
  for (auto const& option : section.options) {
    refusals.attempt(option, [&] { apply_fio_option(option, settings); });
  }
  if (auto const& filename = settings.filename) {
    refusals.attempt(*filename, [&] { check_fio_filename(*filename, settings.target()); });
  }
}

}  // namespace perflane::bench::storage
