#include "runner/outcome.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <tuple>

#include "record/record_json.hpp"
#include "support/json_text.hpp"

namespace perflane {

std::optional<status> outcome::status() const {
  return result ? std::optional{result->verdict.status} : std::nullopt;
}

exit_status outcome::exit_status(bool require_baseline) const {
  if (result && result->waiver) {
    return exit_status::passed;
  }
  return result ? exit_status_of(result->verdict.status, require_baseline) : exit_status::skipped;
}

exit_status worst_of(std::span<outcome const> outcomes, bool require_baseline) {
  auto worst = exit_status::passed;
  for (auto const& made : outcomes) {
    worst = worse(worst, made.exit_status(require_baseline));
  }
  return worst;
}

std::vector<record> records_of(std::span<outcome const> outcomes) {
  std::vector<record> records;
  for (auto const& made : outcomes) {
    if (made.result) {
      records.push_back(*made.result);
    }
  }
  return records;
}

void map_fields(json_mapper& io, outcome& made) {
  auto reason = made.skip.value_or(skip{});
  auto document = made.result ? to_json(*made.result) : json{};
  io.required("benchmark_id", made.benchmark_id);
  io.field("gpu_work_was_due", made.gpu_work_was_due);
  io.field("is_above_tier", made.is_above_tier);
  io.field("skip_reason", reason.text);
  io.field("skip_code", reason.code, skip_code_names, if_empty::omit);
  io.field("record", document);
  if (io.is_reading() && !reason.text.empty()) {
    made.skip = reason;
  }
  if (io.is_reading() && !document.is_null()) {
    made.result = parse_record({document, "the record of " + made.benchmark_id});
  }
}

void map_fields(json_mapper& io, logged_outcome& entry) {
  auto file = entry.made.file.string();
  map_fields(io, entry.made);
  io.required("test", entry.test);
  io.field("file", file);
  if (io.is_reading()) {
    entry.made.file = file;
  }
}

std::vector<outcome> outcomes_of(std::span<logged_outcome const> entries) {
  std::vector<outcome> outcomes(entries.size());
  std::ranges::transform(entries, outcomes.begin(), &logged_outcome::made);
  return outcomes;
}

outcome_log outcome_log::held_for(std::string const& test) const {
  return outcome_log{folder() / (sha256_hex(test) + ".jsonl")};
}

void outcome_log::clear() const {
  fs::remove_all(folder());
  fs::remove(file_);
  fs::remove(problem_file_);
}

void outcome_log::set_problem(std::string const& message) const {
  // The first problem is kept: in the wrong lane, it is no news that nothing was measured.
  std::ignore = create_atomically(problem_file_, message);
}

std::string outcome_log::problem() const { return read_system_file(problem_file_); }

void outcome_log::add(std::string const& test, outcome const& made) const {
  fs::create_directories(file_.parent_path());
  descriptor const target{::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
  if (!target.is_open()) {
    throw_errno("cannot write " + file_.string());
  }
  write_all(target, json_line(as_json(logged_outcome{test, made})), file_.string());
}

std::vector<logged_outcome> outcome_log::entries() const {
  std::vector<logged_outcome> all;
  std::ifstream lines{file_};
  for (std::string line; std::getline(lines, line);) {
    auto const entry = json::parse(line);
    all.push_back(read_as<logged_outcome>({entry, file_.string()}));
  }
  return all;
}

}  // namespace perflane
