#include "store/remote/work_packer.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "store/index.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

/// The smallest packs of a work, for as long as each is under twice the size of all that it joins.
/// So a work has few small packs, and a record is seldom packed again.
blobs_by_path packs_to_merge(blobs_by_path const& packs, std::size_t new_bytes) {
  std::multimap<std::size_t, blobs_by_path::value_type> by_size;
  for (auto const& pack : packs) {
    by_size.emplace(pack_label::of(pack.first).bytes, pack);
  }
  blobs_by_path merged;
  for (auto const& [bytes, pack] : by_size) {
    if (bytes >= 2 * new_bytes || bytes + new_bytes > max_pack_bytes) {
      break;
    }
    merged.insert(pack);
    new_bytes += bytes;
  }
  return merged;
}

/// The packed blobs that verdicts open for the software that each kind of hardware ran last, and
/// for any other that has run since the horizon. They are by lane, under "" if any lane may need
/// them, and each baseline's newest record comes first.
std::map<std::string, std::vector<std::string>> blobs_in_use(history_replay const& history) {
  auto const kind_of = [](record_summary const& run) {
    return std::tie(run.cohort.recipe_fingerprint, run.cohort.hardware_profile_id, run.build_type,
                    run.engine, run.benchmark_id, run.config_id);
  };
  std::map<std::string, std::vector<std::string>> by_lane{{"", history.files_for({})}};
  for (auto const& entry : history.lineages()) {
    auto const& found = entry.second;
    bool const is_superseded = std::ranges::any_of(history.lineages(), [&](auto const& other) {
      return other.second.newest_place > found.newest_place &&
             kind_of(other.second.newest) == kind_of(found.newest);
    });
    if (!is_superseded || blob_of_packed_file(found.newest.file).empty()) {
      auto const own = history.files_for(found.newest);
      // Two lanes may have the same kind of host.
      auto& files = by_lane[found.newest.gpu_type == "cpu" ? "" : found.newest.lane];
      files.insert(files.begin(), found.newest.file);
      files.insert(files.end(), own.begin(), own.end());
    }
  }
  for (auto& [lane, files] : by_lane) {
    std::ranges::transform(files, files.begin(), blob_of_packed_file);
    std::set<std::string> seen{""};
    std::erase_if(files, [&](auto const& blob) { return !seen.insert(blob).second; });
  }
  return by_lane;
}

class work_packer {
 public:
  /// `point` is the remote's checkpoint, if that has replayed no record which has gone.
  work_packer(mirror& remote, std::string name, packed_work packed,
              std::vector<remote_record> loose, std::optional<checkpoint> point)
      : remote_{&remote},
        name_{std::move(name)},
        packed_{std::move(packed)},
        loose_{std::move(loose)} {
    // A withdrawal, or a record that came late, has its place before the horizon.
    resumes_ = point && std::ranges::none_of(loose_, [&](remote_record const& run) {
                 return run.is_trusted && run.summary.rank() <= point->horizon &&
                        !point->loose.contains(run.blob);
               });
    point_ = resumes_ ? std::move(*point) : checkpoint{};
    for (auto const& run : loose_) {
      old_bytes_ += run.is_to_be_packed ? remote.size_of(run.blob) : 0;
    }
  }

  [[nodiscard]] bool is_needed() const {
    if (old_bytes_ > 0 || !resumes_) {
      return old_bytes_ > 0 || !packed_.packs.empty() || !packed_.checkpoint_files.empty();
    }
    // After a rollback, verdicts open records that the checkpoint has no copy of.
    return std::ranges::any_of(blobs_in_use(present()), [&](auto const& lane) {
      return !std::ranges::all_of(lane.second,
                                  [&](auto const& blob) { return point_.carried.contains(blob); });
    });
  }

  [[nodiscard]] blobs_by_path likely_reads() const {
    auto files =
        resumes_ ? packs_to_merge(packed_.packs, old_bytes_ + old_bytes_ / 4) : packed_.packs;
    files.insert(packed_.checkpoint_files.begin(), packed_.checkpoint_files.end());
    return files;
  }

  /// Gives its changes, whose new files the mirror then has.
  blobs_by_path run() && {
    if (!resumes_ && !read_packs()) {
      return {};
    }
    point_.packs = packed_.packs;
    for (auto const& [path, blob] : packed_.checkpoint_files) {
      changes_[path] = "";
    }
    pack_old_records();
    if (!point_.packs.empty()) {
      advance_checkpoint();
      write_checkpoint();
    }
    remote_->add_blobs(contents_);
    return std::move(changes_);
  }

 private:
  /// False if a checkpoint made of them would hide a damaged pack, or a record of a newer release.
  bool read_packs() {
    bool is_whole = true;
    remote_->read(packed_.packs, [&](auto const&, auto const&, std::string_view text) {
      auto const contents = read_pack(text);
      is_whole = is_whole && contents.problem.empty();
      try {
        for (auto file = contents.records.begin(); is_whole && file != contents.records.end();
             ++file) {
          remote_record run{*file};
          point_.work = run.summary.cohort.work_key();
          is_whole = work_folder(point_.work) == name_;
          if (run.is_trusted) {
            point_.horizon = std::max(point_.horizon, run.summary.rank());
            unpacked_.push_back(std::move(run));
          }
        }
      } catch (input_error const&) {
        is_whole = false;
      }
    });
    return is_whole;
  }

  void pack_old_records() {
    blobs_by_path old;  // by their place, so that they are read oldest first
    std::vector<remote_record*> in_order;
    for (auto& run : loose_) {
      if (run.is_to_be_packed) {
        old.emplace(fmt::format("{:010}", in_order.size()), run.blob);
        in_order.push_back(&run);
      }
    }
    pack_label label;
    std::string lines;
    auto next = in_order.begin();
    remote_->read(old, [&](auto const&, auto const& blob, std::string_view bytes) {
      auto& run = **next++;
      auto const line = pack_line({blob, run.summary.file, std::string{bytes}});
      run.is_to_be_packed = !line.empty();
      if (line.empty()) {
        return;
      }
      if (lines.size() + line.size() + pack_end.size() > max_pack_bytes) {
        add_pack(label, std::exchange(lines, {}));
      }
      label.until = pack_time(run.summary.time);
      label.from = lines.empty() ? label.until : label.from;
      lines += line;
      changes_[run.summary.file] = "";
      point_.work = run.summary.cohort.work_key();
    });
    if (!lines.empty()) {
      merge_small_packs(label, lines);
      add_pack(label, std::move(lines));
    }
  }

  void merge_small_packs(pack_label& label, std::string& lines) {
    std::string older;
    auto const merged = packs_to_merge(packed_.packs, lines.size());
    remote_->read(merged, [&](auto const& path, auto const&, std::string_view text) {
      auto const contents = read_pack(text);
      if (!contents.problem.empty() || older.size() + text.size() + lines.size() > max_pack_bytes) {
        return;
      }
      for (auto const& packed : contents.records) {
        older += pack_line(packed);
      }
      label.from = std::min(label.from, pack_label::of(path).from);
      label.until = std::max(label.until, pack_label::of(path).until);
      point_.packs.erase(path);
      changes_[path] = "";
    });
    lines.insert(0, older);
  }

  void add_pack(pack_label label, std::string lines) {
    lines += pack_end;
    label.bytes = lines.size();
    auto const blob = git_blob_id(lines);
    auto const path = fmt::format("{}{}/{}", packs_folder, name_, label.file_name(blob));
    point_.packs[path] = blob;
    add_file(path, std::move(lines));
  }

  void add_file(std::string const& path, std::string text) {
    auto const blob = git_blob_id(text);
    if (auto const held = remote_->files().find(path);
        held == remote_->files().end() || held->second != blob) {
      changes_[path] = blob;
      contents_.push_back(std::move(text));
    } else {
      changes_.erase(path);
    }
  }

  /// The trusted records that it has read, each once, in the order of the replay.
  [[nodiscard]] std::vector<remote_record const*> trusted() const {
    std::vector<remote_record const*> runs;
    std::set<std::string_view> seen;
    for (auto const* const group : {&loose_, &unpacked_}) {
      for (auto const& run : *group) {
        if (run.is_trusted && seen.insert(run.blob).second) {
          runs.push_back(&run);
        }
      }
    }
    std::ranges::sort(runs, is_replayed_before, &remote_record::summary);
    return runs;
  }

  void advance_checkpoint() {
    auto const horizon_before = point_.horizon;
    for (auto const& run : loose_) {
      if (run.is_trusted && run.is_to_be_packed) {
        point_.horizon = std::max(point_.horizon, run.summary.rank());
      }
    }
    point_.loose.clear();
    for (auto const& run : loose_) {
      if (run.is_trusted && !run.is_to_be_packed && run.summary.rank() <= point_.horizon) {
        point_.loose.insert(run.blob);
      }
    }
    for (auto const* const run : trusted()) {
      if (auto const rank = run->summary.rank();
          (!resumes_ || rank > horizon_before) && rank <= point_.horizon) {
        auto past = run->summary;
        past.file = packed_file(run->blob);
        point_.state.add(past);
      }
    }
  }

  /// The replay of the work's whole history.
  [[nodiscard]] history_replay present() const {
    auto state = point_.state;
    for (auto const* const run : trusted()) {
      if (run->summary.rank() > point_.horizon) {
        state.add(run->summary);
      }
    }
    return state;
  }

  void write_checkpoint() {
    auto const by_lane = blobs_in_use(present());
    point_.carried.clear();
    for (auto const& [lane, blobs] : by_lane) {
      point_.carried.insert(blobs.begin(), blobs.end());
    }
    auto const first_line = checkpoint_line(point_);
    if (first_line.size() >= max_pack_bytes) {
      return;
    }
    auto lines = lines_of(point_.carried);
    for (auto const& [lane, blobs] : by_lane) {
      auto text = lane.empty() ? first_line : "";
      for (auto const& blob : blobs) {  // A verdict that needs one which does not fit fetches it.
        text += text.size() + lines[blob].size() <= max_pack_bytes ? lines[blob] : "";
      }
      add_file(checkpoint_path(name_, lane), text + std::string{pack_end});
    }
  }

  /// The pack_line() of each of these blobs.
  [[nodiscard]] std::map<std::string, std::string> lines_of(std::set<std::string> sought) const {
    std::map<std::string, std::string> lines;
    blobs_by_path loose;
    for (auto const& run : loose_) {
      if (sought.erase(run.blob) > 0) {
        loose.emplace(run.summary.file, run.blob);
      }
    }
    remote_->read(loose, [&](auto const& path, auto const& blob, std::string_view bytes) {
      lines[blob] = pack_line({blob, path, std::string{bytes}});
    });
    auto const search = [&](auto const&, auto const&, std::string_view text) {
      std::erase_if(sought, [&](auto const& blob) {
        auto const found = find_in_pack(text, blob);
        return found && lines.emplace(blob, pack_line(*found)).second;
      });
    };
    for (auto const* const files : {&packed_.checkpoint_files, &packed_.packs}) {
      if (!sought.empty()) {
        remote_->read(*files, search);
      }
    }
    return lines;
  }

  mirror* remote_;
  std::string name_;
  packed_work packed_;  // as it was
  std::vector<remote_record> loose_;
  std::vector<remote_record> unpacked_;  // the trusted records in the packs, unless it resumes
  bool resumes_ = false;                 // from the remote's checkpoint
  std::size_t old_bytes_ = 0;
  checkpoint point_;
  blobs_by_path changes_;
  std::vector<std::string> contents_;
};

}  // namespace

remote_record::remote_record(packed_record const& file) : blob{file.blob} {
  auto const whole = parse_packed_record(file);
  summary = summarize(whole);
  summary.file = file.path;
  is_trusted = whole.is_trusted();
}

blobs_by_path pack_works(mirror& remote, remote_contents const& there, loose_records loose) {
  blobs_by_path files;
  for (auto const& [name, work] : there.works) {
    loose.try_emplace(name);
    if (auto const file = work.checkpoint_files.find(checkpoint_path(name));
        file != work.checkpoint_files.end()) {
      files.insert(*file);
    }
  }
  std::map<std::string, std::optional<checkpoint>> points;
  remote.read(files, [&](auto const& path, auto const&, std::string_view text) {
    points[work_of_path(path)] = there.checkpoint_in(work_of_path(path), text);
  });

  std::vector<work_packer> packers;
  files.clear();
  for (auto& [name, records] : loose) {
    auto const packed = there.works.contains(name) ? there.works.at(name) : packed_work{};
    work_packer packer{remote, name, packed, std::move(records), std::move(points[name])};
    if (packed.damage.empty() && packer.is_needed()) {
      files.merge(packer.likely_reads());
      packers.push_back(std::move(packer));
    }
  }
  remote.prefetch(files);  // In one request, and not in one for each work.

  blobs_by_path changes;
  for (; !packers.empty(); packers.pop_back()) {
    changes.merge(std::move(packers.back()).run());
  }
  return changes;
}

}  // namespace perflane
