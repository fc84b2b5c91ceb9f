#include "soak/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "gate/judge.hpp"
#include "gate/policy.hpp"
#include "record/record_json.hpp"
#include "runner/waiver.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane::soak {
namespace {

constexpr char const* journal_folder = ".soak";
constexpr char const* journal_extension = ".jsonl";
/// Only so many failed runs keep their logs.
constexpr std::size_t most_logs = 100;

void map_planned(json_mapper io, soak_length& planned) {
  io.object("planned", [&](json_mapper& inner) {
    inner.field("runs", planned.runs);
    inner.field("duration_s", planned.duration_s);
  });
}

/// A journal's first line: a record with no values, and the planned length.
json head_of(soak_start start) {
  auto head = to_json(compose_record(start.unmeasured, {}));
  map_planned(json_mapper{head}, start.planned);
  return head;
}

soak_start start_in(json_field const& head) {
  std::ignore = head.require("planned", "{}");
  soak_start start{result_of(parse_record(head, strictness::strict))};
  if (start.unmeasured.time == instant::min()) {
    head["timestamp"].expected("the time at which the soak started");
  }
  map_planned({head, strictness::strict}, start.planned);
  return start;
}

journal start_journal(fs::path const& folder, soak_start const& start) {
  try {
    return {folder, start};
  } catch (std::system_error const& error) {
    throw std::runtime_error{
        fmt::format("the store {} cannot be used: {}. Mend it, or choose another with --store or "
                    "PERFLANE_STORE.",
                    folder.string(), error.code().message())};
  }
}

/// Adds a finding if a soak's median is behind the benchmark's baseline, where it has one. A hot
/// machine is a little slower, so the limit is not tightened to the baseline's noise.
void compare_with_baseline(record const& soaked, history const& past,
                           std::vector<finding>& remarks) {
  if (!past.damage.empty()) {
    remarks.push_back({finding_kind::store, status::infra_error, past.damage});
  }
  auto const judged = judge(soaked.measured, soaked.identity, past.records, soaked.limits);
  if (std::ranges::any_of(judged.comparisons, [&](comparison const& made) {
        return made.rule == rule_kind::baseline && !made.passed &&
               made.loss > rule_for(soaked.limits, soaked.measured.find(made.metric)->spec)
                               .threshold_percent;
      })) {
    remarks.push_back({finding_kind::limit, judged.status, judged.finding});
  }
}

/// Stores a journal's record, and gives the words for the user; none if it held no news.
std::string recover_one(journal const& left, store const& records) {
  auto const found = left.read();
  if (found.runs.empty() && found.broken_lines <= 1) {
    return {};  // It died while it wrote its first run.
  }
  if (!found.start) {
    throw std::runtime_error{"it is damaged, or is from another release"};
  }
  auto const made = soak_record(*found.start, found.runs, ending::recovered);
  if (records.holds(made)) {
    return {};  // It died between storing its record and removing the journal.
  }
  return fmt::format("Recovered a soak of {} that did not end{}. {} Record: {}",
                     made.identity.benchmark_id,
                     found.broken_lines == 0
                         ? ""
                         : fmt::format(" (lines that could not be read: {})", found.broken_lines),
                     made.verdict.reason, records.append(made).string());
}

}  // namespace

journal::journal(descriptor file, fs::path path) : path_{std::move(path)}, file_{std::move(file)} {}

journal::journal(fs::path const& store_folder, soak_start const& start) {
  auto const folder = store_folder / journal_folder;
  make_private_folder(folder);
  std::random_device random;
  auto const unnamed = folder / fmt::format("{:08x}{:08x}", random(), random());
  file_ =
      descriptor{::open(unnamed.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666)};
  if (!file_.is_open() || ::flock(file_.get(), LOCK_EX) != 0) {
    throw_errno("cannot write in " + folder.string());
  }
  // It takes its extension only now that it is locked, or another soak could think it abandoned.
  path_ = fs::path{unnamed}.replace_extension(journal_extension);
  fs::rename(unnamed, path_);
  write(head_of(start));
  for (auto const& parent : {folder, store_folder}) {  // So that the names survive too.
    ::fsync(descriptor{::open(parent.c_str(), O_RDONLY | O_CLOEXEC)}.get());
  }
}

std::vector<journal> journal::abandoned(fs::path const& store_folder) {
  std::vector<journal> found;
  std::error_code absent;
  for (auto const& entry : fs::directory_iterator{store_folder / journal_folder, absent}) {
    if (entry.path().extension() != journal_extension) {
      continue;
    }
    descriptor file{::open(entry.path().c_str(), O_RDWR | O_CLOEXEC)};
    // Its soak may have removed it between the opening and the locking.
    if (file.is_open() && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && fs::exists(entry.path())) {
      found.push_back({std::move(file), entry.path()});
    }
  }
  return found;
}

std::vector<journal::contents> journal::read_all(fs::path const& store_folder) {
  std::vector<contents> found;
  std::error_code absent;
  for (auto const& entry : fs::directory_iterator{store_folder / journal_folder, absent}) {
    try {
      if (entry.path().extension() == journal_extension) {
        found.push_back(journal{descriptor{}, entry.path()}.read());
      }
    } catch (input_error const&) {
      continue;  // The next soak reports it, when it tries to recover it.
    }
  }
  std::erase_if(found, [](contents const& held) { return !held.start; });
  return found;
}

void journal::add(run const& finished) const { write(as_json(finished)); }

void journal::write(json const& line) const {
  write_all(file_, json_line(line), path_.string());
  if (::fdatasync(file_.get()) != 0) {
    throw_errno("cannot write " + path_.string());
  }
}

journal::contents journal::read() const {
  contents found;
  std::ifstream lines{path_};
  std::string line;
  std::getline(lines, line);
  auto const head = json::parse(line, nullptr, false);
  while (std::getline(lines, line)) {
    try {
      found.runs.push_back(read_as<run>(json_field{json::parse(line, nullptr, false)}));
    } catch (input_error const&) {
      ++found.broken_lines;
    }
  }
  if (head.is_object() && !found.runs.empty()) {
    found.start = start_in({head, "the head of the journal"});
  }
  return found;
}

void journal::remove() const {
  std::error_code left_for_the_next_soak;
  fs::remove(path_, left_for_the_next_soak);
}

result_series::result_series(store const& records, soak_start start)
    : records_{&records},
      start_{std::move(start)},
      journal_{start_journal(records.folder(), start_)} {}

void result_series::add(run finished, store::warning_sink const& notify) {
  // The record shows the first good run's words, and the log of each cause's first failure.
  if (finished.is_good()) {
    finished.log.clear();
    if (runs_.size() > failed_runs_) {
      finished.notes.clear();
      finished.check = {};
    }
  } else if (++failed_runs_ > most_logs) {
    finished.log.clear();
  }
  runs_.push_back(std::move(finished));
  try {
    journal_.add(runs_.back());
  } catch (std::system_error const& error) {
    if (!std::exchange(journal_has_failed_, true)) {
      notify(
          fmt::format("warning: {}; the soak goes on, but a crash would lose runs", error.what()));
    }
  }
}

outcome result_series::conclude(ending how, std::vector<finding> remarks) const {
  outcome made{.result = soak_record(start_, runs_, how, remarks)};
  made.benchmark_id = made.result->identity.benchmark_id;
  try {
    auto const past = records_->history_of(made.result->identity, made.result->origin);
    compare_with_baseline(*made.result, past, remarks);
    made.result = soak_record(start_, runs_, how, remarks);
    excuse(*made.result, std::nullopt, past.mute);
    made.file = records_->append(*made.result);
    journal_.remove();
  } catch (std::system_error const& error) {
    remarks.push_back({finding_kind::store, status::infra_error,
                       fmt::format("its record could not be stored ({}), and the next soak will "
                                   "try again from the journal",
                                   error.what())});
    made.result = soak_record(start_, runs_, how, remarks);
  }
  return made;
}

void recover_soaks(store const& records, store::warning_sink const& notify) {
  for (auto const& left : journal::abandoned(records.folder())) {
    std::string news;
    try {
      news = recover_one(left, records);
      left.remove();
    } catch (std::exception const& error) {
      news = fmt::format("warning: the journal {} gives no record, and stays: {}",
                         left.path().string(), error.what());
    }
    if (!news.empty()) {
      notify(one_line(news));
    }
  }
}

}  // namespace perflane::soak
