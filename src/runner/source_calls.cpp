#include "runner/source_calls.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <regex>
#include <utility>

#include "support/text.hpp"

namespace perflane {
namespace {

constexpr char const* add_tests_command = "perflane_add_tests";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

bool source_call::adds_tests() const {
  return name == add_tests_command || std::ranges::count(words, add_tests_command, lower_case) > 0;
}

std::vector<source_call> calls_in(fs::path const& top, fs::path const& file) {
  std::vector<source_call> calls;
  std::optional<source_call> open;
  std::string last_word;
  std::ifstream lines{top / file};
  static std::regex const token{R"([()]|[^\s(),"]{1,200})"};
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    line.erase(0, line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    line = line.substr(0, line.find('#'));
    for (std::sregex_iterator at{line.begin(), line.end(), token}, end; at != end; ++at) {
      auto const word = at->str();
      if (word == "(" && !open) {
        open = source_call{.name = lower_case(last_word), .file = file};
      } else if (word == ")" && open) {
        open->last_line = number;
        calls.push_back(*std::exchange(open, std::nullopt));
      } else if (open) {
        open->words.push_back(word);
      }
      last_word = word;
    }
  }
  return calls;
}

std::vector<source_call> calls_that_add_tests(fs::path const& top) {
  std::vector<source_call> found;
  for (auto const& file : find_files(top, {".txt", ".cmake"})) {
    // A large project has thousands of these files, and few that are worth taking apart.
    if ((file.extension() == ".cmake" || file.filename() == "CMakeLists.txt") &&
        lower_case(read_system_file(file)).find(add_tests_command) != std::string::npos) {
      std::ranges::copy_if(calls_in({}, file), std::back_inserter(found), &source_call::adds_tests);
    }
  }
  return found;
}

}  // namespace perflane
