#include "ab/program_side.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "formats/gbench.hpp"
#include "support/json_text.hpp"
#include "runner/plain_case.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::chrono::minutes case_time_limit{10};

struct case_run {
  gbench_case timed;
  json context = json::object();
};

case_run run_case(fs::path const& program, std::string const& name) {
  memory_file const results;
  auto const ended =
      run_process({program, filter_for_case(name), "--benchmark_out=" + results.path(),
                   "--benchmark_out_format=json", "--benchmark_list_tests=false"},
                  case_time_limit);
  // Whatever else a program prints, such as a banner, arrives among its list of cases.
  if (matched_no_case(ended)) {
    return {{.name = name,
             .error = "the program printed this line, but has no such case",
             .skipped = true}};
  }
  if (!ended.failure.empty()) {
    return {{.name = name, .error = "the program " + ended.failure_with_log()}};
  }
  try {
    auto const document = parse_json(results.contents(), "its output", json_source::generated);
    json_field const root{document, "its output"};
    return {read_gbench(root).front(), root.section("context").value()};
  } catch (input_error const& error) {
    return {{.name = name, .error = error.what()}};
  }
}

}  // namespace

std::vector<contestant> cases_of_program(fs::path const& program) {
  auto const listed = run_process(
      {program, "--benchmark_list_tests=true", "--benchmark_filter=all"}, std::chrono::minutes{1});
  auto const names = split(listed.output, '\n');
  if (!listed.failure.empty() || names.empty()) {
    throw input_error{fmt::format("{} lists no Google Benchmark case: {}", program.string(),
                                  listed.failure_with_log())};
  }
  std::vector<contestant> all;
  all.reserve(names.size());
  for (auto const& name : names) {
    all.push_back(
        {.benchmark_id = name,
         // Only a run tells whether a case skips. It also warms up what the pairs will use.
         .skip_reason =
             [=] {
               auto const tried = run_case(program, name).timed;
               return tried.skipped ? tried.error : "";
             },
         .measure =
             [=] {
               auto const ran = run_case(program, name);
               auto timed = ran.timed;
               timed.name = name;
               return std::vector{result_of_gbench(timed, ran.context)};
             }});
  }
  return all;
}

}  // namespace perflane
