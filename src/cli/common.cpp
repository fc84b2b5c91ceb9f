#include "cli/common.hpp"

#include <pwd.h>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "formats/json_text.hpp"
#include "store/store.hpp"
#include "support/environment.hpp"

namespace perflane::cli {
namespace {

std::string user_name() {
  for (auto const* const variable : {"GITHUB_ACTOR", "USER"}) {
    if (auto name = environment(variable); !name.empty()) {
      return name;
    }
  }
  auto const* const account = ::getpwuid(::getuid());  // NOLINT(concurrency-mt-unsafe): one caller.
  return account == nullptr ? "unknown" : account->pw_name;
}

}  // namespace

void tell(std::string const& message) { fmt::print(stderr, "{}\n", printable(message)); }

void print_records(std::span<record const> records) {
  auto documents = json::array();
  for (auto const& result : records) {
    documents.push_back(*result.document);
  }
  fmt::print("{}", to_text(documents));
}

fs::path store_folder(options const& given) {
  return given.store.empty() ? default_store_folder() : fs::path{given.store};
}

fs::path configs_folder(options const& given) {
  return given.configs.empty() ? default_configs_folder() : fs::path{given.configs};
}

baseline_request request_for(options const& given, baseline_change change) {
  if (trimmed(given.reason).empty()) {
    throw input_error{"--reason is blank; say why, since it is kept with the baseline"};
  }
  return {.change = change,
          .reason = given.reason,
          .operator_name = given.operator_name.empty() ? user_name() : given.operator_name,
          .time = now()};
}

std::vector<benchmark> chosen_benchmarks(options const& given, worker_catalog const& workers,
                                         lane_table const& lanes) {
  auto loaded = load_suite(configs_folder(given), workers, lanes);
  std::vector<std::string> messages;
  for (auto const& problem : loaded.problems) {
    messages.push_back(problem.message);
  }
  if (!messages.empty()) {
    throw input_error{fmt::format("{}", fmt::join(messages, "\nerror: "))};
  }
  return matching(std::move(loaded.benchmarks), given.pattern);
}

std::string lane_line(machine const& target, lane_table const& lanes) {
  if (!target.gpus.empty()) {
    return fmt::format("Lane {}: {}", lanes.lane_of(target), target.gpus.front().name);
  }
  return target.gpu_problem.empty() ? "Lane cpu: no GPU was found, so only host benchmarks run"
                                    : "Lane cpu: " + target.gpu_problem;
}

}  // namespace perflane::cli
