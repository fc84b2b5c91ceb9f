// The load on the host, and the CPU time of what runs there.

#include <sched.h>

#include "sandbox.hpp"

namespace perflane::test {
namespace {

class on_the_host : public sandbox {
 protected:
  /// A command that is timed whole, and spins until it has used a second of CPU time.
  void add_spinner(std::string const& patch = "{}") const {
    auto config = json::parse(R"({"workload_id": "command",
        "params": {"command": ["sh", "-c", "sh -c 'ulimit -t 1; while :; do :; done'; true"]},
        "run_config": {"num_warmup_runs": 0, "num_measurement_runs": 1}})");
    config.merge_patch(json::parse(patch));
    add_config("a", config.dump());
  }
};

TEST_F(on_the_host, calibrate_refuses_while_another_process_shares_the_cpu) {
  add_spinner();
  auto const result = execute(
      {"taskset", "-c", std::to_string(::sched_getcpu()), "sh", "-c",
       R"(while :; do :; done & "$0" calibrate; status=$?; kill $!; exit $status)", built_command},
      {{"PERFLANE_HOST_LOAD", ""}});
  EXPECT_THAT(result, exits_with(3));
  EXPECT_THAT(result.output, mentions("not seeded", "other processes kept the host's CPUs"));
  EXPECT_THAT(perflane({"run"}, {{"PERFLANE_HOST_LOAD", "of"}}).errors,
              mentions("PERFLANE_HOST_LOAD is \"of\""));
}

TEST_F(on_the_host, cpu_time_is_recorded_and_may_have_a_limit) {
  add_spinner(R"({"thresholds": {"default": {"max_cpu_time_s": 0.5}}})");
  auto const result = perflane({"run", "--json"});
  EXPECT_THAT(result, exits_with(1));
  EXPECT_THAT(result.errors, mentions("past max_cpu_time_s"));
  auto const run = result.as_json().at(0);
  EXPECT_GT(run["metrics"]["cpu_time_s"]["value"], 0.5);
  EXPECT_GT(run["telemetry"]["host"]["cpu_time_s"], 0.5);
}

}  // namespace
}  // namespace perflane::test
