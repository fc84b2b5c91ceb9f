#include "runner/source_calls.hpp"

#include <gmock/gmock.h>

#include "helpers/scratch.hpp"

namespace perflane::test {
namespace {

TEST(calls_that_add_tests, are_found_in_any_spelling_but_not_in_comments) {
  auto const count_in = [](std::string const& code) {
    scratch_folder const project;
    project.write("bench/CMakeLists.txt", code);
    project.write("notes.txt", "perflane_add_tests(TARGET a)\n");
    return calls_that_add_tests(project.path()).size();
  };
  EXPECT_EQ(count_in("PERFLANE_ADD_TESTS (\r\n  TARGET a)\r\n"), 1);
  EXPECT_EQ(count_in("\xEF\xBB\xBFperflane_add_tests(TARGET a)\n"), 1);
  EXPECT_EQ(count_in("cmake_language(CALL perflane_add_tests TARGET a)\n"), 1);
  EXPECT_EQ(count_in("set(colour \"#fff\")\nperflane_add_tests(TARGET a)\n"), 1);
  EXPECT_EQ(count_in("# perflane_add_tests(TARGET a)\n"), 0);
}

}  // namespace
}  // namespace perflane::test
