// The GoogleTest program behind every test of a lane. cmake/package/discover_tests.cmake calls it
// once for each, so that every test has a process, labels and an exit status of its own.

#include <unistd.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "cases.hpp"
#include "support/environment.hpp"
#include "support/text.hpp"

namespace perflane::perf_tests {
namespace {

constexpr char const* usage =
    "usage: perflane-tests LOG_DIR lane-is-right | lane-was-measured | lane-was-compared | "
    "summary\n"
    "       perflane-tests LOG_DIR benchmark ID FILE FAMILY\n"
    "       perflane-tests LOG_DIR bad-config NAME MESSAGE\n"
    "CTest calls this program; to measure by hand use `perflane run`.\n";

/// The body of a test, which may say which exit status its failure means.
using test_body = std::function<void(exit_status& on_failure)>;

class lane_test : public testing::Test {
 public:
  lane_test(test_body body, exit_status& on_failure)
      : body_{std::move(body)}, on_failure_{&on_failure} {}

  void TestBody() override {
    try {
      body_(*on_failure_);
    } catch (std::exception const& error) {
      if (dynamic_cast<input_error const*>(&error) != nullptr) {
        *on_failure_ = exit_status::bad_input;
      }
      FAIL() << printable(error.what());
    }
  }

 private:
  test_body body_;
  exit_status* on_failure_;
};

exit_status run_test(char const* suite_name, std::string const& name, test_body const& body) {
  auto on_failure = exit_status::gate_failed;
  testing::RegisterTest(suite_name, name.c_str(), nullptr, nullptr, __FILE__, __LINE__, [&] {
    return new lane_test{body, on_failure};
  });
  // Sharding in the environment would otherwise pass a test by leaving it out.
  if (RUN_ALL_TESTS() != 0 || testing::UnitTest::GetInstance()->test_to_run_count() != 1) {
    return on_failure;
  }
  return testing::UnitTest::GetInstance()->skipped_test_count() > 0 ? exit_status::skipped
                                                                    : exit_status::passed;
}

exit_status dispatch(std::vector<std::string> const& words) {
  auto const is = [&](std::string_view verb, std::size_t operands) {
    return words.size() == operands + 2 && words[1] == verb;
  };
  // A caller that names the outcome log reads it afterwards.
  auto const callers_file = environment(outcome_log_variable);
  // Else it is named after CTest's process, so that two calls of CTest at once stay apart.
  auto const own_file =
      fs::path{words.empty() ? "" : words[0]} / fmt::format("perflane-{}.jsonl", ::getppid());
  outcome_log const outcomes{callers_file.empty() ? own_file : fs::path{callers_file}};
  // An error leaves no outcome, and the summary must not call such a run passed.
  auto const run_noted = [&](char const* suite_name, std::string const& name,
                             test_body const& body) {
    return run_test(suite_name, name, [&](exit_status& on_failure) {
      try {
        body(on_failure);
      } catch (std::exception const& error) {
        if (callers_file.empty()) {
          outcomes.set_problem(error.what());
        }
        throw;
      }
    });
  };
  if (is("benchmark", 3)) {
    return run_noted("benchmark", words[2], [&](auto& on_failure) {
      benchmark_holds(words[2], words[3], words[4], outcomes, on_failure);
    });
  }
  if (is("bad-config", 2)) {
    return run_noted("config", words[2],
                     [&](auto& /*on_failure*/) { throw input_error{words[3]}; });
  }
  if (is("lane-is-right", 0)) {
    return run_noted("lane", "is_right", [&](auto& /*on_failure*/) { lane_is_right(outcomes); });
  }
  if (is("lane-was-measured", 0)) {
    return run_noted("lane", "was_measured",
                     [&](auto& /*on_failure*/) { lane_was_measured(outcomes); });
  }
  if (is("lane-was-compared", 0)) {
    return run_noted("lane", "was_compared",
                     [&](auto& /*on_failure*/) { lane_was_compared(outcomes); });
  }
  if (is("summary", 0)) {
    if (callers_file.empty()) {  // A caller prints a summary of its own.
      print_summary(outcomes, fs::path{words[0]}.parent_path().parent_path());
      outcomes.clear();
    }
    return exit_status::passed;
  }
  fmt::print(stderr, "{}", usage);
  return exit_status::bad_input;
}

}  // namespace
}  // namespace perflane::perf_tests

// NOLINTNEXTLINE(bugprone-exception-escape): test bodies catch their own; any other is a crash.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(filter, std::string{"*"});
  GTEST_FLAG_SET(also_run_disabled_tests, true);  // An id may begin with DISABLED_.
  return static_cast<int>(perflane::perf_tests::dispatch({argv + 1, argv + argc}));
}
