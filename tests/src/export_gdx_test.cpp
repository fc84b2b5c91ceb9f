#include "export_records.hpp"
#include "formats/csv/cells.hpp"
#include "support/text.hpp"

namespace perflane::test {
namespace {

TEST(csv_text, keeps_texts_from_being_formulas_and_numbers_as_they_are) {
  std::vector<std::string> const columns{"=a", "b", "c"};
  auto const rows = json::parse(R"j([{"=a": " \t@SUM(A1)", "b": -1.5, "c": "-1"},
                                     {"=a": "x;=1", "b": "say \"hi\",\nyou", "c": null}])j");
  EXPECT_EQ(csv_text(columns, rows),
            "'=a,b,c\n'@SUM(A1),-1.5,'-1\n\"x;=1\",\"say \"\"hi\"\",\nyou\",\n");
}

TEST_F(exporting, gdx_writes_three_files_with_empty_cells_for_the_missing) {
  auto const files = exported("--gdx", {spark_run()});
  ASSERT_EQ(files.size(), 3);
  EXPECT_EQ(files[0].name, "gb10_gemm-fp16_20260102_030405.csv");
  EXPECT_THAT(
      split(files[0].bytes, '\n'),
      ElementsAre("model,platform,batch_size,num_samples,runtime_s,throughput,gpu_name,"
                  "gpu_util_mean,gpu_util_max,memory_used_mb_peak,memory_percent_peak,"
                  "memory_total_mb,temperature_c_mean,temperature_c_max,power_draw_w_mean,"
                  "power_draw_w_max,energy_consumed_wh,timestamp,inference_engine,weights,"
                  "comparison_status,tflops,time_s",
                  "gemm-fp16,gb10,1,3,2.0,1.5,NVIDIA GB10,93.0,96.0,,,122880.0,60.0,61.0,77.0,"
                  "91.0,0.05,2026-01-02T03:04:05,perflane,,PASS,50.0,0.5"));
  EXPECT_THAT(split(bytes_of(files, "030405_metrics.csv"), '\n'),
              ElementsAre(testing::StartsWith("timestamp,gpu_utilization,memory_utilization,"),
                          "1767323042.0,0.0,,,122880.0,,,10.0,,,,False",
                          "1767323043.0,90.0,,,122880.0,,,60.0,,,,True",
                          "1767323044.0,,,,122880.0,,,80.0,,,,True",
                          "1767323045.0,96.0,,,122880.0,,,91.0,,,,True"));
  EXPECT_EQ(json::parse(bytes_of(files, "030405_config.json"))["precision"], "fp16");

  auto const back = read_back(files).at(0);
  EXPECT_EQ(back.measured.values().at("tflops"), 50);
  EXPECT_EQ(back.time, spark_run().time);
  EXPECT_EQ(to_json(back).at("telemetry")["series"]["power_w"], json({10, 60, 80, 91}));
  EXPECT_THAT(told, IsEmpty());
}

TEST_F(exporting, gdx_keeps_a_metric_from_overwriting_a_column) {
  auto const run = spark_run(json::parse(R"({"telemetry": null, "metrics": {
      "throughput": {"value": 22.5, "unit": "frames/s"}}})"));
  auto const files = exported("--gdx", {run});
  EXPECT_THAT(files[0].bytes, mentions(",2.0,1.5,", ",metric_throughput,", ",22.5,"));
  EXPECT_EQ(split(files[1].bytes, '\n').size(), 1);
}

TEST_F(exporting, gdx_counts_the_images_of_a_rate_for_each_minute) {
  auto const run = spark_run(json::parse(R"({"family": "sdxl", "metrics": {"tflops": null,
      "throughput": {"value": 480, "unit": "images/min"}, "time_s": {"samples": [0.5, 0.5]}}})"));
  EXPECT_THAT(exported("--gdx", {run})[0].bytes, mentions("gemm-fp16,gb10,1,8,1.0,8.0,"));
}

TEST_F(exporting, gdx_counts_a_models_prompts_and_not_our_samples) {
  auto const run = spark_run(json::parse(R"({"family": "llm", "metrics": {"tflops": null,
      "throughput": {"value": 200, "unit": "samples/s"},
      "tokens_per_second": {"value": 6400, "unit": "tokens/s"},
      "time_s": {"samples": [0.5, 0.5]}}})"));
  auto const back = read_back(exported("--gdx", {run})).at(0);
  EXPECT_EQ(back.measured.values().at("throughput"), 200);
  EXPECT_EQ(back.measured.values().at("total_tokens"), 200 * 32);
  EXPECT_EQ(to_json(back).at("recipe")["params"]["num_samples"], 200);
}

TEST_F(exporting, gdx_invents_no_time_for_an_undated_record) {
  auto const files = exported("--gdx", {spark_run({{"timestamp", nullptr}})});
  EXPECT_EQ(files[0].name, "gb10_gemm-fp16_undated.csv");
  EXPECT_THAT(files[0].bytes, HasSubstr(",0.05,,perflane,"));
  EXPECT_THAT(files[1].bytes, HasSubstr("\n,90.0,"));
}

TEST_F(exporting, gdx_names_stay_in_the_folder_and_apart) {
  auto const files = exported("--gdx", {spark_run({{"model_id", "=/../A"}, {"lane", "../up"}}),
                                        spark_run({{"model_id", "=/../a"}, {"lane", "../up"}}),
                                        spark_run({{"model_id", std::string(400, 'x')}})});
  EXPECT_EQ(files.at(0).name, "_.._up___.._A_20260102_030405.csv");
  EXPECT_EQ(files.at(3).name, "_.._up___.._a-2_20260102_030405.csv");
  EXPECT_LT(files.at(7).name.size(), 240);
  EXPECT_THAT(files[0].bytes, HasSubstr("\n'=/../A,"));
}

TEST_F(exporting, gdx_returns_an_imported_row_as_the_same_run) {
  auto const first = read_back(
      {{"in.csv",
        "model,batch_size,num_samples,runtime_s,throughput,gpu_name,memory_used_mb_peak,"
        "memory_total_mb,timestamp,tflops,matrix_size,use_4bit,num_steps\n"
        "product,1,4,8,0.5,NVIDIA L4,2048,23034,2026-03-01T10:00:00.25,7.5,\"[64, 64]\",,\n"
        "org/tuned,2,900,30,29,NVIDIA L4,0,0,2026-03-01T11:00:00,,,True,10\n"}});
  auto const files = exported("--gdx", first);
  EXPECT_THAT(files.at(0).name, testing::StartsWith("nvidia_l4_"));
  EXPECT_THAT(files.at(0).bytes, HasSubstr("\"[64, 64]\""));
  EXPECT_TRUE(read_back(files, 0).at(0).is_same_run(first.at(0)));
  EXPECT_TRUE(read_back(files, 3).at(0).is_same_run(first.at(1)));
}

}  // namespace
}  // namespace perflane::test
