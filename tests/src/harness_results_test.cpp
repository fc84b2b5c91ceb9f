// What the files of pytest-benchmark, hyperfine, nvbench and the harnesses of LLMs become.

#include "harness_results.hpp"

namespace perflane::test {
namespace {

TEST_F(harness_results, pytest_benchmark_gates_the_median_time_of_a_call) {
  auto const runs = sample("pytest-benchmark.json");
  ASSERT_THAT(names(runs), ElementsAre("test_b.py::test_dumps", "test_b.py::test_sort[100]"));
  EXPECT_THAT(gated(runs[0]), ElementsAre("time_s 0.000516947 s lower"));
  EXPECT_EQ(runs[0].measured.find("time_s")->samples.size(), 5);
  EXPECT_THAT(gated(runs[1]), ElementsAre("time_s 1.422e-06 s lower"));
  EXPECT_EQ(format_timestamp(runs[0].time), "2026-12-29T21:55:26.168207+00:00");
  EXPECT_EQ(runs[0].origin.commit, "");
  EXPECT_EQ(changed("pytest-benchmark.json", "unversioned", "1a2b3c")[0].origin.commit, "1a2b3c");
  EXPECT_FALSE(
      changed("pytest-benchmark.json", "\"n\": 100", "\"n\": 10")[1].identity.cohort.is_same_work(
          runs[1].identity.cohort));
}

TEST_F(harness_results, a_record_keeps_a_thousand_samples_from_the_whole_run) {
  auto document = json::parse(text("pytest-benchmark.json"));
  auto& data = document["benchmarks"][0]["stats"]["data"] = json::array();
  for (int i = 1; i <= 5000; ++i) {
    data.push_back(i);
  }
  auto const samples = parsed(document.dump())[0].measured.find("time_s")->samples;
  ASSERT_EQ(samples.size(), 1000);
  EXPECT_EQ(samples.back(), 4996);
}

TEST_F(harness_results, hyperfine_gates_the_median_and_fails_a_command_that_failed) {
  auto const runs = sample("hyperfine.json");
  ASSERT_THAT(names(runs), ElementsAre("gzip -kc page.html"));
  EXPECT_THAT(gated(runs[0]), ElementsAre("time_s 0.0164077 s lower"));
  EXPECT_DOUBLE_EQ(runs[0].measured.value("cpu_time_s").value(), 0.0035882);
  EXPECT_THAT(outcome(changed("hyperfine.json", "  0,", "  3,")[0]),
              mentions("INFRA_ERROR", "1 of 5 runs", "status 3"));
  EXPECT_THAT(outcome(changed("hyperfine.json", "  0,", "  null,")[0]),
              mentions("INFRA_ERROR", "by a signal"));
}

TEST_F(harness_results, a_command_line_names_its_case_without_folders_or_variables) {
  auto const runs = changed("hyperfine.json", "gzip -kc page.html",
                            "AUTH=open-sesame JOBS=4 /home/user/bin/zip --in=/home/user/a/ src/b");
  EXPECT_THAT(names(runs), ElementsAre("AUTH=*** JOBS=4 zip --in=a/ src/b"));
  EXPECT_THAT(record_text(runs[0]), Not(HasSubstr("/home")));
}

TEST_F(harness_results, llama_bench_has_one_cohort_in_json_lines_and_csv) {
  auto const runs = sample("llama-bench.json");
  ASSERT_THAT(names(runs), ElementsAre("tiny/pp16", "tiny/tg8"));
  EXPECT_THAT(gated(runs[0]), ElementsAre("tokens_per_second 11780.2 tokens/s higher"));
  EXPECT_THAT(runs[0].measured.find("tokens_per_second")->samples,
              ElementsAre(17107, 17296.9, 936.689));
  EXPECT_DOUBLE_EQ(runs[0].measured.value("time_s").value(), 0.006313918);
  for (auto const& [file, rate] :
       {std::pair{"llama-bench.jsonl", 5930.427182}, {"llama-bench.csv", 5988.927288}}) {
    auto const other = sample(file);
    ASSERT_EQ(names(other), names(runs));
    EXPECT_EQ(other[1].identity.cohort, runs[1].identity.cohort) << file;
    EXPECT_EQ(other[1].measured.value("tokens_per_second"), rate);
    EXPECT_EQ(other[1].time, runs[1].time);
  }
}

TEST_F(harness_results, another_build_of_llama_cpp_stays_in_its_cohort) {
  auto const before = sample("llama-bench.json")[0].identity.cohort;
  auto const after = [&](char const* from, char const* to) {
    return changed("llama-bench.json", from, to)[0].identity;
  };
  EXPECT_EQ(after("3c585b3", "0018db2").cohort, before);
  EXPECT_EQ(after(R"("use_mmap": true)", R"("load_mode": "auto", "repack": true)").cohort, before);
  EXPECT_EQ(after(R"("flash_attn": false)", R"("flash_attn": 0)").cohort, before);
  EXPECT_EQ(after("tiny.gguf", "/home/user/models/tiny.gguf").cohort, before);
  EXPECT_FALSE(after(R"("flash_attn": false)", R"("flash_attn": 1)").cohort.is_same_work(before));
  auto const on_gpus = after(R"("gpu_info": "")", R"("gpu_info": "NVIDIA L4, NVIDIA L4")");
  EXPECT_EQ(on_gpus.gpu_type, "NVIDIA L4");
  EXPECT_EQ(on_gpus.gpu_count(), 2);
  EXPECT_TRUE(on_gpus.cohort.is_same_work(before));
}

TEST_F(harness_results, llama_bench_names_the_settings_that_it_sweeps) {
  auto const lines = text("llama-bench.jsonl");
  EXPECT_THAT(
      names(parsed(lines + with_replaced(lines, "\"n_threads\": 1", "\"n_threads\": 8"))),
      ElementsAre("tiny/pp16/n_threads=1", "tiny/tg8", "tiny/pp16/n_threads=8", "tiny/tg8"));
  EXPECT_EQ(names(changed("llama-bench.json", "\"n_gen\": 0,\n    \"n_depth\": 0",
                          R"("n_gen": 4, "n_depth": 2048)"))[0],
            "tiny/pp16+tg4@d2048");
}

TEST_F(harness_results, llama_bench_that_died_or_wrote_markdown_is_refused) {
  auto const whole = text("llama-bench.json");
  EXPECT_THAT(refusal(whole.substr(0, whole.find("  },") + 3)), mentions("input", "incomplete"));
  EXPECT_THAT(refusal(with_replaced(text("llama-bench.csv"), "tiny.gguf", "")),
              HasSubstr("model_filename"));
  EXPECT_THAT(refusal(text("llama-bench.md")), mentions("Markdown", "-o json"));
}

TEST_F(harness_results, llama_benchy_gates_both_phases_and_fails_for_a_lost_request) {
  auto const runs = sample("llama-benchy.json");
  ASSERT_THAT(names(runs),
              ElementsAre("org/model/pp2048+tg32/c1", "org/model/pp2048+tg32@d4096/c2"));
  EXPECT_THAT(gated(runs[0]), ElementsAre("pp_throughput 4100 tokens/s higher",
                                          "tg_throughput 59 tokens/s higher"));
  EXPECT_EQ(runs[0].measured.value("e2e_ttft_ms"), 540);
  EXPECT_EQ(format_timestamp(runs[0].time), "2026-02-10T09:30:00+00:00");
  EXPECT_THAT(outcome(changed("llama-benchy.json", "900.0, ", "")[1]),
              mentions("INFRA_ERROR", "3 of 4 requests"));
}

TEST_F(harness_results, vllm_serving_gates_throughput_and_the_median_waits) {
  auto const runs = sample("vllm-bench-serve.json");
  ASSERT_THAT(names(runs), ElementsAre("serve/meta-llama/Llama-3.2-3B-Instruct/request_rate=10"));
  EXPECT_THAT(gated(runs[0]),
              ElementsAre("output_throughput 2249.2 tokens/s higher", "median_ttft_ms 53 ms lower",
                          "median_tpot_ms 13.51 ms lower"));
  EXPECT_EQ(runs[0].measured.value("p99_itl_ms"), 34.21);
  EXPECT_EQ(format_timestamp(runs[0].time), "2026-12-29T20:38:06+00:00");
  auto const after = [&](char const* from, char const* to) {
    return changed("vllm-bench-serve.json", from, to)[0];
  };
  EXPECT_EQ(after("53.0", "\"53\"").measured.value("median_ttft_ms"), 53);
  EXPECT_EQ(after("81050", "80100").identity.cohort, runs[0].identity.cohort);
  EXPECT_NE(after("299700", "2997000").identity.cohort, runs[0].identity.cohort);
  EXPECT_EQ(after("10.0", "\"inf\"").identity.benchmark_id,
            "serve/meta-llama/Llama-3.2-3B-Instruct");
  EXPECT_THAT(outcome(after("\"completed\": 300", "\"completed\": 298")),
              mentions("INFRA_ERROR", "298 of 300 requests"));
}

TEST_F(harness_results, vllm_offline_gates_its_one_figure) {
  EXPECT_THAT(gated(sample("vllm-bench-throughput.json").at(0)),
              ElementsAre("tokens_per_second 2990 tokens/s higher"));
  auto const latency = sample("vllm-bench-latency.json").at(0);
  EXPECT_THAT(gated(latency), ElementsAre("time_s 1.52 s lower"));
  EXPECT_THAT(latency.measured.find("time_s")->samples, ElementsAre(1.51, 1.52, 1.53));
}

TEST_F(harness_results, nvbench_has_a_case_for_each_state_on_its_own_gpu) {
  auto const runs = sample("nvbench.json");
  ASSERT_THAT(names(runs),
              ElementsAre("copy/T=F32/Elements=2^28", "copy/T=F32/Elements=2^28@gpu1"));
  EXPECT_THAT(gated(runs[0]), ElementsAre("time_s 0.001 s lower"));
  EXPECT_DOUBLE_EQ(runs[0].measured.value("bandwidth_gbps").value(), 2147.483648);
  EXPECT_EQ(runs[1].identity.hardware_profile["gpus"][0].dump(),
            R"({"name":"NVIDIA L40S","memory_gb":44,"compute_capability":"8.9"})");
  EXPECT_THAT(record_text(runs[0]), Not(HasSubstr("/home")));
  EXPECT_THAT(names(skipped), ElementsAre("copy/T=F32/Elements=2^36"));
  EXPECT_THAT(told, mentions("Skipped", "too large"));
  EXPECT_THAT(outcome(changed("nvbench.json", "too large", "Unexpected error: no memory")[1]),
              mentions("INFRA_ERROR", "no memory"));
}

TEST_F(harness_results, a_config_with_no_version_is_no_result) {
  EXPECT_THAT(refusal(R"({"benchmark_id": "a", "workload_id": "gemm", "params": {"size": 8}})"),
              HasSubstr("is no result"));
  EXPECT_THAT(refusal(R"({"benchmark_id": "a", "workload_id": "gemm"})"),
              HasSubstr("is no result"));
}

TEST_F(harness_results, a_list_of_benchmarks_alone_is_no_format) {
  EXPECT_THAT(refusal(R"({"benchmarks": [{"name": "a", "score": 3}]})"), HasSubstr("is no result"));
}

}  // namespace
}  // namespace perflane::test
