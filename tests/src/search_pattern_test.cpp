#include "support/search_pattern.hpp"

#include <regex>

#include <fmt/format.h>

#include "helpers/expectations.hpp"
#include "runner/suite.hpp"

namespace perflane::test {
namespace {

std::string numbered_names(int count, char const* start, char const* end) {
  std::string names;
  for (int i = 0; i < count; ++i) {
    names += fmt::format("{}{}attention-1.3b-sequence{}{}", i == 0 ? "" : "|", start, i, end);
  }
  return names;
}

TEST(search_pattern, takes_thousands_of_alternatives) {
  for (auto const& pattern :
       {numbered_names(5000, "^", "$"), "^(" + numbered_names(5000, "", "") + ")$"}) {
    auto const is_chosen = pattern_filter(pattern);
    EXPECT_TRUE(is_chosen("attention-1.3b-sequence4999", {}));
    EXPECT_TRUE(is_chosen("other", {"gpu", "attention-1.3b-sequence0"}));
    EXPECT_FALSE(is_chosen("attention-1.3b-sequence5000", {"gpu"}));
  }
}

TEST(search_pattern, a_long_one_means_what_it_does_to_std_regex) {
  auto const filler = numbered_names(50, "", "");
  for (auto const* const form :
       {"{}|ab?c", "{}|^a[|(]c$", R"({}|a\|c)", "{}|a(b|x)c|y*", "^(?:{}|ac)$", "^({}|a)(c|b)$",
        "(?!{}|a)", "^({}|a)+$", R"(({})|(a)\2)", R"({}|\d|ab{{0}}c)", "{}|"}) {
    auto const pattern = fmt::format(fmt::runtime(form), filler);
    search_pattern const split{pattern};
    std::regex const whole{pattern};
    for (std::string const text : {"", "a", "aa", "ab", "ac", "abc", "a|c", "a(c", "xac", "7"}) {
      EXPECT_EQ(split.is_in(text), std::regex_search(text, whole)) << form << " in " << text;
    }
  }
  for (auto const* const fault : {"|(a", "|a)", "|[a", "|*"}) {
    EXPECT_THAT(refusal_of([&] { return search_pattern{filler + fault}; }),
                mentions("not a regular expression"));
  }
}

}  // namespace
}  // namespace perflane::test
