#include "record/identity.hpp"

#include "support/json_field.hpp"

namespace perflane {

bool cohort::is_complete() const {
  return !workload_id.empty() && !variant_id.empty() && !benchmark_version.empty() &&
         !recipe_fingerprint.empty() && !hardware_profile_id.empty() &&
         !software_profile_id.empty();
}

bool cohort::names_same_work(cohort const& other) const {
  return workload_id == other.workload_id && variant_id == other.variant_id &&
         benchmark_version == other.benchmark_version;
}

std::string identity::machine_id() const { return gpu_uuid.empty() ? host_name() : gpu_uuid; }

std::string identity::host_name() const { return json_field{environment}["host_name"].spelled(); }

std::string identity::build_type() const {
  return json_field{software_profile}["libraries"]["build_type"].as_text();
}

std::string identity::device() const {
  json_field const hardware{hardware_profile};
  for (auto const& part : {hardware["storage"]["drive"], hardware["cpu"]["model"],
                           json_field{environment}["cpu_model"]}) {
    if (gpu_type == "cpu" && !part.as_text().empty()) {
      return part.as_text();
    }
  }
  return gpu_type.empty() ? "unknown" : gpu_type;
}

int identity::gpu_count() const {
  auto const count = json_field{hardware_profile}["gpu_count"].as_number().value_or(0);
  return static_cast<int>(std::clamp(count, 0.0, 1e6));
}

std::string identity::driver() const { return json_field{environment}["driver"].as_text(); }

std::string identity::model_path() const {
  return json_field{recipe}["model"]["model_path"].as_text();
}

json const& identity::param(std::string_view name) const {
  return json_field{recipe}["params"][name].value();
}

}  // namespace perflane
