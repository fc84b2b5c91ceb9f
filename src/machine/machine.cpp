#include "machine/machine.hpp"

#include <limits>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "support/lookup.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::uint64_t read_bytes(json_field const& field) {
  return static_cast<std::uint64_t>(field.integer(0, std::numeric_limits<std::int64_t>::max()));
}

gpu read_gpu(json_field const& entry) {
  entry.allow_only({"name", "memory_bytes", "compute_capability", "uuid", "integrated",
                    "managed_memory", "free_bytes"});
  gpu device;
  auto const name = entry.require("name", R"("NVIDIA GB10")");
  device.name = plainly_spaced(name.text());
  if (device.name.empty()) {
    name.expected("the GPU's name as nvidia-smi prints it");
  }
  device.memory_bytes = read_bytes(entry.require("memory_bytes", "130674379980"));
  auto const capability = entry.require("compute_capability", R"("12.1")");
  auto const written =
      capability.value().is_string() ? capability.text() : capability.value().dump();
  auto const version = parse_number(written);
  if (!version || fmt::format("{:.1f}", *version) != written) {
    capability.expected(R"(major.minor, such as "12.1")");
  }
  device.compute_capability = written;
  if (auto const uuid = entry.find("uuid")) {
    device.uuid = uuid->text();
  }
  auto const integrated = entry.find("integrated");
  device.integrated = integrated ? integrated->flag() : contains_words(device.name, "GB10");
  if (auto const managed = entry.find("managed_memory")) {
    device.managed_memory = managed->flag();
  }
  if (auto const free = entry.find("free_bytes")) {
    device.free_bytes = read_bytes(*free);
  }
  return device;
}

}  // namespace

bool gpu::offers(std::string_view feature) const {
  static std::map<std::string_view, double> const first_capability{
      {"fp16", 7.0}, {"int8", 7.5}, {"tf32", 8.0}, {"bf16", 8.0}, {"fp8", 8.9}};
  if (feature == "managed_memory") {
    return managed_memory;
  }
  auto const found = first_capability.find(feature);
  return found != first_capability.end() && parse_number(compute_capability) >= found->second;
}

std::vector<gpu> read_gpus(json_field const& list) {
  std::vector<gpu> gpus;
  for (auto const& entry : list.items()) {
    gpus.push_back(read_gpu(entry));
  }
  return gpus;
}

machine read_machine(fs::path const& file) {
  auto const document = read_json(file, json_source::handwritten);
  json_field const root{document, file.string()};
  root.allow_only({"cpu_arch", "gpus", "cpu_model", "available_bytes", "full_nvlink", "snapshot"});

  machine described;
  described.gpus = read_gpus(root.require("gpus", "[]"));
  auto const text_or_unknown = [&](char const* key) {
    auto const field = root.find(key);
    return field ? field->text() : "unknown";
  };
  described.host.cpu_arch = text_or_unknown("cpu_arch");
  described.host.cpu_model = text_or_unknown("cpu_model");
  if (auto const available = root.find("available_bytes")) {
    described.host.available_bytes = read_bytes(*available);
  }
  auto const nvlink = root.find("full_nvlink");
  described.interconnect = nvlink && nvlink->flag() ? "full_nvlink" : "none_or_partial";
  return described;
}

json to_json(machine const& described) {
  auto const bytes_or_null = [](std::optional<std::uint64_t> bytes) {
    return bytes ? json(*bytes) : json{};
  };
  auto gpus = json::array();
  for (auto const& device : described.gpus) {
    gpus.push_back({{"name", device.name},
                    {"uuid", or_null(device.uuid)},
                    {"memory_bytes", device.memory_bytes},
                    {"compute_capability", device.compute_capability},
                    {"integrated", device.integrated},
                    {"managed_memory", device.managed_memory},
                    {"free_bytes", bytes_or_null(device.free_bytes)}});
  }
  return {{"cpu_arch", described.host.cpu_arch},
          {"cpu_model", described.host.cpu_model},
          {"available_bytes", bytes_or_null(described.host.available_bytes)},
          {"gpus", gpus},
          {"full_nvlink", described.interconnect == "full_nvlink"}};
}

}  // namespace perflane
