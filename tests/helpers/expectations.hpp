#pragma once

#include <string>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace perflane::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Matches text that holds every one of `parts`.
template <typename... Parts>
auto mentions(Parts const&... parts) {
  return testing::AllOf(HasSubstr(std::string{parts})...);
}

/// The message of the input_error that `action` throws.
template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (input_error const& error) {
    return error.what();
  }
  return "(accepted)";
}

/// For tests against other projects' files, which this project does not hold.
class outside_cases : public testing::Test {
 protected:
  void SetUp() override {
    if (environment("PERFLANE_CASES_DIR").empty()) {
      GTEST_SKIP() << "PERFLANE_CASES_DIR is not set";
    }
  }

  static fs::path file(std::string const& name) {
    return fs::path{environment("PERFLANE_CASES_DIR")} / name;
  }

  static json vectors(std::string const& key) {
    auto list = json::parse(read_file(file("fastvideo/vectors.json"), 1U << 20U)).at(key);
    EXPECT_FALSE(list.empty());
    return list;
  }
};

}  // namespace perflane::test
