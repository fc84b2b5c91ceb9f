#include "runner/ledger.hpp"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"

namespace perflane {

fs::path ledger_of_this_ctest(fs::path const& folder) {
  return folder / fmt::format("perflane-{}.jsonl", ::getppid());
}

std::vector<outcome> outcomes_of(std::span<ledger_entry const> entries) {
  std::vector<outcome> outcomes(entries.size());
  std::ranges::transform(entries, outcomes.begin(), &ledger_entry::made);
  return outcomes;
}

ledger::ledger(fs::path file)
    : file_{std::move(file)}, problem_file_{fs::path{file_}.replace_extension(".txt")} {}

void ledger::clear() const {
  fs::remove(file_);
  fs::remove(problem_file_);
}

void ledger::set_problem(std::string const& message) const {
  // The first stays: after the wrong lane, that nothing was measured is no news.
  std::ignore = create_atomically(problem_file_, message);
}

std::string ledger::problem() const { return read_system_file(problem_file_); }

void ledger::add(std::string const& test, outcome const& made) const {
  auto entry = to_json(made);
  entry.update({{"test", test}, {"file", made.file.string()}});
  fs::create_directories(file_.parent_path());
  descriptor const target{::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
  if (!target.is_open()) {
    throw_errno("cannot write " + file_.string());
  }
  write_all(target, json_line(entry), file_.string());
}

std::vector<ledger_entry> ledger::entries() const {
  std::vector<ledger_entry> all;
  std::ifstream lines{file_};
  for (std::string line; std::getline(lines, line);) {
    auto const entry = json::parse(line);
    auto made = outcome_in(entry, file_.string());
    made.file = entry.at("file").get<std::string>();
    all.push_back({entry.at("test"), std::move(made)});
  }
  return all;
}

}  // namespace perflane
