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

void read_engine(fio_line const& option, fio_settings& into) {
  into.job.blocking = one_of<bool>(option, {{"sync", true},
                                            {"psync", true},
                                            {"pvsync", true},
                                            {"pvsync2", true},
                                            {"io_uring", false},
                                            {"libaio", false},
                                            {"posixaio", false}});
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

std::map<std::string, option_reader> make_option_readers() {
  constexpr std::int64_t many = 1'000'000;
  std::map<std::string, option_reader> readers{
      {"rw", read_pattern},
      {"readwrite", read_pattern},
      {"bs", read_block_sizes},
      {"blocksize", read_block_sizes},
      {"ioengine", read_engine},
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
      {"ramp_time", seconds_into(&io_job::ramp_s)}};
  readers["name"] = [](auto const& option, auto& into) { into.job.name = option.value; };
  readers["directory"] = [](auto const& option, auto& into) { into.directory = option; };
  readers["buffered"] = [](auto const& option, auto& into) { into.job.direct = !fio_flag(option); };
  readers["size"] = [](auto const& option, auto& into) {
    into.job.bytes = fio_bytes(option, into.kb_base, {1, max_file_bytes});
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
  // `kb_base` is read ahead of the others. The rest choose among ways that do not differ here.
  for (auto const* const key :
       {"kb_base", "description", "group_reporting", "new_group", "thread", "unlink", "randrepeat",
        "randseed", "norandommap", "refill_buffers"}) {
    readers[key] = [](auto const& /*option*/, auto& /*into*/) {};
  }
  return readers;
}

}  // namespace

void apply_fio_section(fio_section const& section, fio_settings& settings) {
  static auto const readers = make_option_readers();
  for (auto const& option : section.options) {
    if (option.key == "kb_base") {
      settings.kb_base = one_of<int>(option, {{"1000", 1000}, {"1024", 1024}});
    }
  }
  for (auto const& option : section.options) {
    if (option.key == "filename") {
      option.reject(
          "is not supported, as perflane touches only a file of its own, and never a "
          "device; choose the folder with \"directory\"");
    }
    auto const reader = readers.find(option.key);
    if (reader == readers.end()) {
      option.reject("is not an option that perflane supports; " +
                    suggest(option.key, keys_of(readers)));
    }
    reader->second(option, settings);
  }
}

}  // namespace perflane::bench::storage
