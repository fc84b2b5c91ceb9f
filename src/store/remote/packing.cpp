#include "store/remote/packing.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "store/damage.hpp"
#include "store/remote/work_packer.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

/// Five nights of three nightly lanes. A fresh runner fetches and indexes up to half as many again.
constexpr std::size_t default_loose_records = 3000;
constexpr int max_packing_tries = 8;

/// Tells the records that stay loose however old they are. They are those that something looks for
/// without replaying the history.
class lasting_records {
 public:
  /// Takes the records newest first.
  bool includes(record_summary const& run) {
    auto const& ids = run.cohort;
    auto const subject =
        fmt::format("{}\n{}\n{}\n{}\n{}\n{}", ids.work_key(), ids.recipe_fingerprint,
                    run.hardware(), run.lane, run.benchmark_id, run.config_id);
    auto const is_among = [&](std::size_t newest, char const* kind, std::string const& key) {
      return ++counts_[{kind, key}] <= newest;
    };
    // A person's decisions stay in sight. A file elsewhere may only look like a record.
    if (run.action.kind != action_kind::none || run.time == instant::min() ||
        *fs::path{run.file}.begin() != benchmark_folder(run.benchmark_id)) {
      return true;
    }
    bool const is_nightly =
        run.run_source == "scheduled_main" && !run.is_pull_request() && !run.metrics.empty();
    // Lists and patterns know a benchmark by its last run, and a pair asks how main last did.
    bool const is_last = is_among(1, "run", subject);
    bool const is_last_nightly = is_nightly && is_among(1, "nightly", subject);
    // FastVideo's own gate reads no pack.
    bool const is_fastvideo_baseline =
        run.engine == "fastvideo" && run.eligible &&
        is_among(baseline_window, "baseline", subject + ids.software_profile_id);
    bool const spends_label =
        run.was_labelled && is_among(1, "label", run.pr_number + '\n' + run.commit);
    return is_last || is_last_nightly || is_fastvideo_baseline || spends_label;
  }

 private:
  std::map<std::pair<std::string, std::string>, std::size_t> counts_;
};

std::size_t packing_step(std::size_t kept_loose) { return (kept_loose + 1) / 2; }

/// Those that this release can read, newest first. Any other stays loose.
std::vector<remote_record> read_loose(mirror& remote, blobs_by_path files) {
  remote.prefetch(files);
  std::erase_if(
      files, [&](auto const& file) { return remote.size_of(file.second) > max_remote_file_bytes; });
  std::vector<remote_record> runs;
  remote.read(files, [&](auto const& path, auto const& blob, std::string_view bytes) {
    try {
      runs.emplace_back(packed_record{blob, path, std::string{bytes}});
    } catch (input_error const&) {
      // Every store gets it as a file, and says what is wrong with it.
    }
  });
  std::ranges::sort(runs, std::greater{}, [](remote_record const& run) {
    return std::tie(run.summary.time, run.summary.file);
  });
  return runs;
}

/// Takes the records newest first, and marks those that are to be packed.
loose_records sort_out(std::vector<remote_record> runs, std::size_t kept_loose) {
  lasting_records lasting;
  std::set<std::string> staying;
  std::size_t old = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (lasting.includes(runs[i].summary) || i < kept_loose || staying.contains(runs[i].blob)) {
      staying.insert(runs[i].blob);
    } else {
      ++old;
    }
  }
  loose_records works;
  for (; !runs.empty(); runs.pop_back()) {
    auto& run = runs.back();
    run.is_to_be_packed = old >= packing_step(kept_loose) && !staying.contains(run.blob);
    works[work_folder(run.summary.cohort.work_key())].push_back(std::move(run));
  }
  return works;
}

/// Adds to `changes` the list of the packs that there will be. One that is missing stays on it.
void list_packs(mirror const& remote, remote_contents const& there, blobs_by_path& changes) {
  auto listed = there.listed_packs;
  for (auto const& [name, work] : there.works) {
    for (auto const& [path, blob] : work.packs) {
      listed.insert(path);
    }
  }
  for (auto const& [path, blob] : changes) {
    if (blob.empty()) {
      listed.erase(path);
    } else if (!is_checkpoint_path(path)) {
      listed.insert(path);
    }
  }
  if (listed != there.listed_packs) {
    auto const text =
        fmt::format("# Perflane's packs of old records. A verdict fails if one is missing.\n{}\n",
                    fmt::join(listed, "\n"));
    remote.add_blobs({&text, 1});
    changes[pack_list_path] = git_blob_id(text);
  }
}

blobs_by_path packing_changes(mirror& remote, std::size_t kept_loose) {
  remote_contents const there{remote};
  auto changes = pack_works(remote, there, sort_out(read_loose(remote, there.loose), kept_loose));
  list_packs(remote, there, changes);
  return changes;
}

/// Whether a remote has only gained loose records. A checkpoint holds for any of those, or is seen
/// not to.
bool has_only_grown(blobs_by_path const& before, blobs_by_path const& after) {
  blobs_by_path different;
  std::ranges::set_symmetric_difference(before, after, std::inserter(different, different.end()));
  return std::ranges::none_of(different, [&](auto const& file) {
    return file.first.starts_with(packs_folder) || file.first == pack_list_path ||
           (is_record_path(file.first) && before.contains(file.first));
  });
}

void push_packs(mirror& remote, blobs_by_path const& changes, notice_sink const& notify) {
  auto const packed =
      std::ranges::count_if(changes, [](auto const& file) { return is_record_path(file.first); });
  auto const before = remote.files();
  for (int tries = 1; has_only_grown(before, remote.files()); ++tries) {
    try {
      remote.push(changes, packed == 0 ? "Renew the checkpoints\n"
                                       : fmt::format("Pack {} old records\n", packed));
      if (packed > 0) {
        notify(fmt::format("Packed {} old record(s) on the remote.", packed));
      }
      return;
    } catch (remote_error const&) {
      if (tries == max_packing_tries ||
          !remote.fetch()) {  // Only a lost race is worth another try.
        throw;
      }
    }
  }
}

}  // namespace

std::size_t chosen_loose_records() {
  auto const text = environment("PERFLANE_LOOSE_RECORDS");
  auto count = default_loose_records;
  auto const* const end = text.data() + text.size();
  if (auto const read = std::from_chars(text.data(), end, count);
      !text.empty() &&
      (read.ec != std::errc{} || read.ptr != end || count == 0 || count > 50'000)) {
    throw input_error{fmt::format(
        "PERFLANE_LOOSE_RECORDS is \"{}\"; set it to a whole number from 1 to 50000", text)};
  }
  return count;
}

bool is_due_for_packing(mirror const& remote, std::size_t kept_loose) {
  auto const loose = std::ranges::count_if(
      remote.files(), [](auto const& file) { return is_record_path(file.first); });
  return static_cast<std::size_t>(loose) >= kept_loose + packing_step(kept_loose);
}

void pack_remote(mirror& remote, std::size_t kept_loose, notice_sink const& notify) {
  try {
    remote.fetch();
    if (remote.has_packs() || is_due_for_packing(remote, kept_loose)) {
      if (auto const changes = packing_changes(remote, kept_loose); !changes.empty()) {
        push_packs(remote, changes, notify);
      }
    }
  } catch (remote_error const& error) {
    notify(
        fmt::format("The remote's old records were not packed, and the next push tries again: {}",
                    error.what()));
  }
}

}  // namespace perflane
