#include <array>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv/table.hpp"
#include "helpers/expectations.hpp"

namespace perflane::test {
namespace {

constexpr std::array<std::string_view, 4> csv_test_columns{"name", "a", "b", "when"};

csv_table csv_of(std::string const& text) {
  return csv_table::find(text, "t.csv", csv_test_columns).value();
}

std::string csv_refusal(std::string const& text) {
  return refusal_of([&] {
    auto const table = csv_of(text);
    std::ignore = table.number(0, "a");
    std::ignore = table.time(0, "when");
  });
}

std::string csv_time(std::string const& rows) {
  return format_timestamp(csv_of("name;when\n" + rows).time(0, "when").value());
}

TEST(csv, finds_the_header_below_titles_and_passes_over_rows_without_data) {
  auto const table = csv_of(
      "sep=;\r\nThe \"big run;;\r\nname;x;\r\n\r\n Name ;\"A\";B\r\n---;---;---\r\n"
      "\"one; \"\"two\"\"\r\nthree\";1;2\r\n;;\r\n# a remark\r\n Name ;\"A\";B\r\n'=SUM(1);n/a;4");
  ASSERT_EQ(table.rows(), 2);
  EXPECT_EQ(table.text(0, "name"), "one; \"two\"\r\nthree");
  EXPECT_EQ(table.text(1, "name"), "=SUM(1)");
  EXPECT_EQ(table.number(1, "a"), std::nullopt);
  EXPECT_EQ(table.number(1, "b"), 4);
  EXPECT_THAT(refusal_of([&] { table.fail(1, "b", "which is even"); }), mentions("line 12"));
  EXPECT_FALSE(csv_table::find("name,other\n1,2\n", "t.csv", csv_test_columns));
}

TEST(csv, lets_the_other_cells_settle_what_a_mark_means) {
  for (auto const& [row, expected] :
       std::vector<std::pair<std::string, double>>{{"1,234;0,5", 1.234},
                                                   {"1,234;0.5", 1234},
                                                   {"1.234;0,5", 1234},
                                                   {"1.234;1,234,567", 1.234},
                                                   {"0,123;1", 0.123},
                                                   {"1234,567;1", 1234.567},
                                                   {"1 234.567;1", 1234.567},
                                                   {"1\u202f234,5;1", 1234.5},
                                                   {"1'234'567;1", 1234567},
                                                   {"12,34,567;1", 1234567},
                                                   {"2,5E+08;1", 2.5e8},
                                                   {"\u22123;1", -3}}) {
    EXPECT_EQ(csv_of("a;b\n" + row).number(0, "a"), expected) << row;
  }
  EXPECT_EQ(csv_of("a,b\n1.234,1").number(0, "a"), 1.234);
}

TEST(csv, names_the_line_and_the_cause_of_what_it_cannot_read) {
  for (auto const* const text :
       {"a;b\n1,234;1", "a\tb\n1.234\t1", "a,b\n\"1,234\",1", "a;b\n1,234;0,5\n1;0.5"}) {
    EXPECT_THAT(csv_refusal(text), mentions("t.csv: line 2", "ambiguous", "1.234", "1234")) << text;
  }
  for (auto const* const cell : {"1,2,3", "5 ms", "#DIV/0!", "inf", ",5,", "1.5.2"}) {
    EXPECT_THAT(csv_refusal(fmt::format("a;b\n{};1", cell)), mentions(cell, "no number"));
  }
  EXPECT_THAT(csv_refusal("a,b\n1,2\n1,5,2"), mentions("line 3", "3 fields", "2 are expected"));
  EXPECT_THAT(csv_refusal("a,b\n1,5,2"), mentions("line 2", "decimal comma"));
  EXPECT_THAT(csv_refusal("a,b,name\n1,2,\n1,5,2,"), mentions("line 3", "4 fields"));
  EXPECT_THAT(csv_refusal("a,b,name\n1,2"), mentions("line 2", "2 fields"));
  EXPECT_THAT(csv_refusal("a,b\n1,2\n\"3,4\n"), mentions("line 3", "never closed"));
  EXPECT_THAT(csv_refusal("a,b,A\n1,2,3"), mentions("two columns", "\"A\""));
  EXPECT_THAT(csv_refusal("a,when\n1,03/04/2025"), mentions("ambiguous", "day or the month"));
  EXPECT_THAT(csv_refusal("a,when\n1,29:42.0"), mentions("29:42.0", "no time"));
  EXPECT_EQ(csv_of("a,b\n1,2,\n3,4,").number(1, "b"), 4);
}

TEST(csv, reads_times_as_spreadsheets_spell_them) {
  for (auto const* const rows :
       {"x;2025-03-04T18:00:00", "x;2025-03-04 20:00:00+02:00", "x;2025/03/04 18:00",
        "x;04.03.2025 18:00:00", "x;04.03.25 18:00", "x;4 Mar 2025 18:00:00 UTC", "x;45720,75",
        "x;1741111200", "x;1741111200000", "x;3/4/2025 6:00 PM\ny;3/14/2025",
        "x;4/3/25 18:00\ny;14/3/25"}) {
    EXPECT_EQ(csv_time(rows), "2025-03-04T18:00:00+00:00") << rows;
  }
  EXPECT_EQ(csv_time("x;2025-03-04 18:00:00,25"), "2025-03-04T18:00:00.250000+00:00");
}

/// One way in which a spreadsheet might save a table, drawn at random.
class random_dialect {
 public:
  explicit random_dialect(unsigned seed) : random_{seed} {}

  std::size_t below(std::size_t count) { return random_() % count; }
  std::string one_of(std::vector<std::string> const& choices) {
    return choices[below(choices.size())];
  }

  [[nodiscard]] std::string row(std::vector<std::string> cells) const {
    for (auto& cell : cells) {
      if (quotes_all_ || cell.find_first_of(separator_ + "\"\r\n") != std::string::npos) {
        std::string quoted = "\"";
        for (char const letter : cell) {
          quoted.append(letter == '"' ? 2 : 1, letter);
        }
        cell = quoted + '"';
      }
    }
    return fmt::format("{}{}", fmt::join(cells, separator_), line_end_);
  }

  [[nodiscard]] std::string number(std::size_t whole, std::string const& decimals) const {
    auto digits = std::to_string(whole);
    for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) {
      digits.insert(place, thousands_);
    }
    return decimals.empty() ? digits : digits + decimal_ + decimals;
  }

 private:
  std::mt19937 random_;
  std::string separator_ = one_of({",", ";", "\t", "|"});
  std::string line_end_ = one_of({"\n", "\r\n", "\r"});
  std::string decimal_ = one_of({".", ","});
  // No locale marks thousands with points and separates with commas, and such a file could be byte
  // for byte a clean one.
  std::string other_mark_ = decimal_ == "." ? "," : (separator_ == "," ? "" : ".");
  std::string thousands_ = one_of({"", " ", "'", "\u00a0", other_mark_});
  bool quotes_all_ = below(4) == 0;
};

TEST(csv, reads_any_table_in_any_dialect_rightly_or_calls_it_ambiguous) {
  int ambiguous = 0;
  constexpr unsigned tables = 2000;
  for (unsigned seed = 0; seed < tables; ++seed) {
    random_dialect save{seed};
    std::string text = save.below(2) == 0 ? "" : save.row({"Runs, in \"March\"; all", ""});
    text += save.row({"name", "a"});
    std::vector<std::pair<std::string, double>> rows(1 + save.below(3));
    for (auto& [name, value] : rows) {
      name = "x" + save.one_of({",", ";", "\t", "\"", "\n", "\u00e9", "|"}) + "y";
      auto const whole = save.below(std::size_t{1} << save.below(31));
      auto const decimals =
          std::to_string(1'000'000 + save.below(1'000'000)).substr(1, save.below(6));
      value = std::stod(fmt::format("{}.{}", whole, decimals));
      text += save.row({name, save.number(whole, decimals)});
      text += save.below(4) == 0 ? save.row({"", ""}) : "";
    }
    auto const table = csv_of(text);
    ASSERT_EQ(table.rows(), rows.size()) << text;
    auto const refusal = refusal_of([&] {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        EXPECT_EQ(table.text(i, "name"), rows[i].first) << text;
        EXPECT_EQ(table.number(i, "a"), rows[i].second) << text;
      }
    });
    if (refusal != "(accepted)") {
      EXPECT_THAT(refusal, mentions("ambiguous")) << text;
      ++ambiguous;
    }
  }
  EXPECT_GT(ambiguous, 0);
  EXPECT_LT(ambiguous, tables / 20);
}

}  // namespace
}  // namespace perflane::test
