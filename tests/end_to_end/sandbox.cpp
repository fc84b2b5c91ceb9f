#include "sandbox.hpp"

#include <cstring>

#include <fmt/format.h>

namespace perflane::test {

sandbox::sandbox()
    : settings{
          {"PATH", environment("PATH")},
          {"LD_LIBRARY_PATH", fmt::format("{}:{}", fs::path{STAND_IN_NVML}.parent_path().string(),
                                          environment("LD_LIBRARY_PATH"))},
          {"HOME", folder / "home"},
          {"CUDA_VISIBLE_DEVICES", ""},
          {"PERFLANE_CONFIGS", folder / "configs"},
          {"PERFLANE_EXPLAIN", "0"},      // Its runs would use up a scripted workload's figures.
          {"PERFLANE_HOST_LOAD", "off"},  // Other tests run beside this one.
          {"PERFLANE_STORE", folder / "store"},
          {"PERFLANE_LOCK", folder / "lock"},
          {"PERFLANE_WORKERS", fmt::format("{}:{}", folder / "workers",
                                           fs::path{SCRIPTED_WORKER}.parent_path().string())}} {
  set_probe(R"(echo '{"gpus": [], "error": {"name": "cudaErrorNoDevice", "message": "none"}}')");
  // The build's own discovery, in a folder where this CTest does not meet the one that runs us.
  auto const include = [](char const* file) {
    return fmt::format("include([==[{}/{}]==])", BUILD_DIR, file);
  };
  folder.write("build/CTestTestfile.cmake", include("perf_tests/discover_tests.cmake"));
  folder.write("build/CTestCustom.cmake", include("CTestCustom.cmake"));
}

void sandbox::set_probe(std::string const& script) const {
  fs::permissions(folder.write("workers/perflane-probe", "#!/bin/sh\n" + script),
                  fs::perms::owner_all);
}

void sandbox::plug_in(std::string const& name, std::string const& uuid) {
  json const device{
      {"name", name}, {"uuid", uuid}, {"memory_bytes", 85040352460}, {"compute_capability", "9.0"}};
  set_probe(fmt::format(R"(echo '{{"gpus": [{}]}}')", device.dump()));
  settings.erase("CUDA_VISIBLE_DEVICES");
}

void sandbox::add_config(std::string const& id, std::string const& patch) const {
  json document{{"config_schema_version", 2}, {"benchmark_id", id},
                {"workload_id", "scripted"},  {"variant_id", id},
                {"benchmark_version", 1},     {"run_config", {{"required_gpus", 0}}}};
  document.merge_patch(json::parse(patch));
  folder.write("configs/" + id + ".json", document.dump());
}

void sandbox::add_gpu_config(std::string const& id, std::string const& patch) const {
  json on_gpu{{"workload_id", "scripted-gpu"}, {"run_config", {{"required_gpus", 1}}}};
  on_gpu.merge_patch(json::parse(patch));
  add_config(id, on_gpu.dump());
}

command_result sandbox::execute(std::vector<std::string> const& command,
                                variables const& extra) const {
  auto all = extra;
  all.insert(settings.begin(), settings.end());
  // Not in our checkout, where a commit since the build would make each worker a stale one.
  process_setting clean{.folder = folder / "workers"};
  for (auto* const* entry = ::environ; *entry != nullptr; ++entry) {
    clean.variables[std::string{*entry, std::strcspn(*entry, "=")}] = std::nullopt;
  }
  for (auto const& [name, value] : all) {
    clean.variables[name] = value;
  }
  // Through env, so that the program is looked for on the new PATH.
  std::vector<std::string> words{"env"};
  words.insert(words.end(), command.begin(), command.end());
  return {run_process(words, std::chrono::minutes{5}, clean)};
}

command_result sandbox::perflane(std::vector<std::string> arguments, variables const& extra) const {
  arguments.insert(arguments.begin(), built_command);
  return execute(arguments, extra);
}

command_result sandbox::ctest(std::vector<std::string> arguments, variables const& extra) const {
  arguments.insert(arguments.begin(),
                   {CTEST_COMMAND, "--test-dir", folder / "build", "--output-on-failure"});
  return execute(arguments, extra);
}

std::vector<json> sandbox::stored_records() const {
  std::vector<json> records;
  if (fs::exists(folder / "store")) {
    for (auto const& file : find_json_files(folder / "store")) {
      records.push_back(json::parse(read_file(file, 1U << 20U)));
    }
  }
  return records;
}

}  // namespace perflane::test
