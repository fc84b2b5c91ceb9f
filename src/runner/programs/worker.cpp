// The runner's side of the JSON that it exchanges with a worker, whose side is in fixtures/worker/.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "formats/gbench.hpp"
#include "gate/policy.hpp"
#include "record/record_json.hpp"
#include "runner/programs/programs.hpp"
#include "support/json_text.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace perflane {

void map_fields(json_mapper& io, workload_description& about) {
  io.required("family", about.family);
  io.required("params", about.params);
  io.required("gpus", about.gpus);
  io.required("features", about.features);
  io.required("device_bytes", about.memory.device_bytes);
  io.required("host_bytes", about.memory.host_bytes);
  io.required("metrics", about.metrics);
  io.required("libraries", about.libraries);
  io.required("engine", about.engine);
  io.required("weights", about.weights);
  io.required("skip_reason", about.skip_reason);
  io.field("warmups", about.counts.warmups);
  io.field("samples", about.counts.samples);
  io.field("storage", about.storage);
  io.field("inputs", about.inputs);
  io.field("uses_gpu_link", about.uses_gpu_link);
  io.field("missing_library", about.missing_library);
  io.field("only_moves_data", about.only_moves_data);
  io.field("machine_test", about.machine_test, machine_test_names);
}

namespace {

/// What a worker says of its run, as JSON in the label of its last repetition.
struct worker_label {
  check_result check;
  std::map<std::string, std::string> notes;
  std::optional<std::size_t> samples;  ///< The repetitions after these are empty.
  time_span timed;
  std::vector<double> compute_canary_s;  ///< Before the workload and, if it passed, after it.
  std::vector<double> memory_canary_s;
  std::optional<worker_memory> memory;
  std::string output_digest;
  std::vector<std::string> plans;
};

void map_fields(json_mapper& io, worker_label& label) {
  io.required("check", label.check);
  io.field("notes", label.notes);
  io.field("samples", label.samples);
  io.required("timed_from_s", label.timed.from_s);
  io.required("timed_until_s", label.timed.until_s);
  io.object("canary", [&](json_mapper& canary) {
    canary.field("compute", label.compute_canary_s);
    canary.field("memory", label.memory_canary_s);
  });
  io.field("memory", label.memory);
  io.field("output_digest", label.output_digest);
  io.field("plans", label.plans);
}

std::optional<canary_times> canary_of(std::vector<double> const& times) {
  if (times.empty()) {
    return std::nullopt;
  }
  return canary_times{times.front(), times.size() > 1 ? std::optional{times.back()} : std::nullopt};
}

/// What the runner sends a worker about a config.
json worker_request(config const& benchmark) {
  json request{{"workload", benchmark.workload_id},
               {"prompt", benchmark.prompt()},
               {"folder", benchmark.file.parent_path().string()}};
  for (auto const* const key : {"params", "model", "init_kwargs", "generation_kwargs"}) {
    request[key] = benchmark.section(key);
  }
  request["init_kwargs"]["num_gpus"] = benchmark.gpus;  // As FastVideo resolves it.
  if (benchmark.warmups) {
    request["warmups"] = *benchmark.warmups;
  }
  if (benchmark.samples) {
    request["samples"] = *benchmark.samples;
  }
  return request;
}

/// Lets a worker stop once its samples are usual, or the others could not move a judged metric
/// across a static limit, or by more than is negligible.
void allow_early_stop(json& request, benchmark const& item, policy const& limits) {
  auto const& usual = item.usual;
  if (usual.needs_all) {
    return;
  }
  // The host's load and the GPU's clock take this long to read.
  double least_s = 0.25;
  for (auto const& spec : item.workload.metrics) {
    std::vector<double> fixed;
    for (auto const& limit : limits.static_limits) {
      if (limit.metric == spec.name) {
        fixed.push_back(limit.value);
      }
    }
    if (rule_for(limits, spec).gated || !fixed.empty()) {
      auto& tolerance = request["tolerances"][spec.name];
      tolerance = {{"fraction", negligible_fraction(limits, spec)}, {"limits", fixed}};
      if (auto const range = usual.ranges.find(spec.name); range != usual.ranges.end()) {
        tolerance["usual"] = range->second;
        tolerance["one_is_enough"] = usual.one_is_enough;
      }
    }
    // A reading of power needs snapshots that span a second, and some sources give two a second. A
    // run that only checks earlier ones does not wait for it.
    least_s = needs_power(spec) && usual.ranges.empty() ? 2.0 : least_s;
  }
  // A run that is long by a lane's rules for heat must not become a short one.
  request["least_sampling_s"] = std::max(least_s, limits.heat ? limits.heat->long_run_s : 0.0);
}

json ask_worker(fs::path const& worker, std::span<config const> configs) {
  auto requests = json::array();
  for (auto const& file : configs) {
    requests.push_back(worker_request(file));
  }
  memory_file const input{to_text(requests)};
  auto const result =
      run_process({worker.string(), "--describe=" + input.path()}, std::chrono::minutes{1});
  if (!result.failure.empty()) {
    throw std::runtime_error{trimmed(result.failure + ". " + tail(result.errors, 500))};
  }
  return parse_json(result.output, "its answer", json_source::generated);
}

config_answer read_answer(json_field const& answer, config const& asked) {
  if (answer.value().is_null()) {
    return {};
  }
  if (auto const error = answer.find("error")) {
    return {.problem = key_problem(asked.file.string(), (*error)["key"].text(),
                                   (*error)["problem"].text())};
  }
  return {.description = read_as<workload_description>(answer)};
}

config_answer unbuilt_answer(json_field const& list) {
  return {.description = workload_description{
              .family = list["family"].text(),
              .is_built = false,
              .skip_reason =
                  fmt::format("not built: install {} and run ./run again", list["needs"].text()),
              .missing_library = list["library"].as_text()}};
}

reading worker_reading(metric const& spec, gbench_case const& result) {
  auto const& source = spec.energy_over.empty() ? spec.per_watt_of : spec.energy_over;
  auto const found = result.samples.find(needs_power(spec) ? source : spec.name);
  return make_reading(spec, found == result.samples.end() ? std::vector<double>{} : found->second);
}

class worker_program final : public program {
 public:
  explicit worker_program(fs::path file) : file_{std::move(file)} {}

  [[nodiscard]] program_offer describe(std::span<config const> configs) const override {
    bool const is_unbuilt = lists_unbuilt(file_);
    auto const document =
        is_unbuilt ? read_json(file_, json_source::generated) : ask_worker(file_, configs);
    json_field const reply{document, "its answer"};
    program_offer offer{read_as<std::vector<std::string>>(reply["workloads"])};
    if (is_unbuilt) {
      for (auto const& file : configs) {
        bool const is_listed = std::ranges::count(offer.workloads, file.workload_id) > 0;
        offer.answers.push_back(is_listed ? unbuilt_answer(reply) : config_answer{});
      }
    } else {
      auto const answers = reply["answers"].items();
      for (std::size_t i = 0; i < configs.size(); ++i) {
        offer.answers.push_back(read_answer(answers.at(i), configs[i]));
      }
    }
    for (auto& answer : offer.answers) {
      if (auto& about = answer.description; about && !about->missing_library.empty()) {
        // cmake/workers.cmake writes these.
        about->is_switched_off =
            fs::exists(file_.parent_path() / (about->missing_library + ".off"));
      }
    }
    return offer;
  }

  [[nodiscard]] program_run measure(benchmark const& item, run_result const& blank,
                                    attempt_kind kind) const override {
    auto asked = worker_request(item.config);
    asked["soak"] = kind == attempt_kind::soak;
    if (!item.config.samples && kind != attempt_kind::soak) {
      allow_early_stop(asked, item, blank.limits);
    }
    memory_file const request{to_text(asked)};
    memory_file const results;
    // Each flag is given because BENCHMARK_* variables in the user's shell set the defaults.
    auto const ended = item.started_by.run(
        {file_.string(), "--request=" + request.path(), "--benchmark_out=" + results.path(),
         "--benchmark_out_format=json", "--benchmark_filter=all", "--benchmark_list_tests=false",
         "--benchmark_min_warmup_time=0", "--benchmark_color=false"},
        std::chrono::duration<double>{item.config.timeout_s});
    program_run run{.results = {blank}};
    auto const read = [&](measurement& measured) {
      auto const document = parse_json(results.contents(), "its results", json_source::generated);
      auto result = read_gbench({document, "its results"}).front();
      auto const written = parse_json(result.label, "its label", json_source::generated);
      auto const label = read_as<worker_label>({written, "its label"});
      for (auto& [name, values] : result.samples) {
        values.resize(std::min(values.size(), label.samples.value_or(values.size())));
      }
      measured = {.check = label.check, .notes = label.notes, .output_digest = label.output_digest};
      for (auto const& plan : label.plans) {
        measured.plan += plan + '\n';
      }
      for (auto const& spec : item.workload.metrics) {
        measured.readings.push_back(
            label.check.passed ? worker_reading(spec, result)
                               : reading{.spec = spec, .missing_reason = "the output was wrong"});
      }
      run.timed = label.timed;
      run.compute_canary = canary_of(label.compute_canary_s);
      run.memory_canary = canary_of(label.memory_canary_s);
      run.memory = label.memory;
    };
    run.results.front().measured = measurement_of(ended, failure_code::program_failed, read);
    return run;
  }

 private:
  fs::path file_;
};

}  // namespace

std::shared_ptr<program const> make_worker_program(fs::path file) {
  return std::make_shared<worker_program>(std::move(file));
}

measurement measurement_of(process_result const& ended, failure_code code,
                           std::function<void(measurement&)> const& read) {
  measurement measured;
  try {
    read(measured);
  } catch (std::exception const& error) {
    measured.failure = {failure_code::bad_results,
                        fmt::format("the worker gave no usable answer: {}", error.what())};
  }
  if (!ended.failure.empty()) {
    auto const lines = split(ended.errors, '\n');
    bool const gave_cause = !lines.empty() && lines.back().starts_with("error: ");
    measured.failure = {
        code, fmt::format("the worker {}{}", ended.failure,
                          gave_cause ? ": " + without_secrets(lines.back()).substr(7, 500) : "")};
  }
  if (measured.failure) {
    measured.log = ended.log();
  }
  return measured;
}

}  // namespace perflane
