#pragma once

#include <compare>
#include <optional>
#include <string>

#include "support/json.hpp"

namespace perflane {

/// The six ids that two results must share to be compared.
struct cohort {
  std::string workload_id;
  std::string variant_id;
  std::string benchmark_version;
  std::string recipe_fingerprint;
  std::string hardware_profile_id;
  std::string software_profile_id;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted <=>.
  auto operator<=>(cohort const&) const = default;

  [[nodiscard]] bool is_complete() const;
  /// Whether both claim to be the same work, on any machine.
  [[nodiscard]] bool names_same_work(cohort const& other) const;
  /// Whether both are the same work, by its recipe too.
  [[nodiscard]] bool is_same_work(cohort const& other) const {
    return names_same_work(other) && recipe_fingerprint == other.recipe_fingerprint;
  }
  /// A text that two cohorts share just if they name the same work.
  [[nodiscard]] std::string work_key() const {
    return workload_id + '\n' + variant_id + '\n' + benchmark_version;
  }
};

/// What a benchmark measures.
enum class benchmark_kind {
  workload,      ///< The speed of work on a GPU or a CPU.
  storage,       ///< The speed of a drive.
  machine_test,  ///< The GPU's sensors, for a set time. It has no speed.
};

/// The config whose command wrote a result. The result may have other ids than its config.
struct command_config {
  std::string benchmark_id;
  std::string benchmark_version;

  bool operator==(command_config const&) const = default;
};

/// What ran on what. Texts are empty, and documents null, where a result does not say.
struct identity {
  std::string benchmark_id;
  std::string lane;
  std::string family;
  std::string tier;  ///< Only a run of a config has one.
  std::string engine;
  std::string weights;
  std::string gpu_type;  ///< The GPU's name, or "cpu" for a host benchmark.
  std::string gpu_uuid;
  perflane::cohort cohort;
  bool quotes_version = false;  ///< Its file has the version as a text, and not as a number.

  // These four are hashed as they are written, where 3 is not 3.0, and so they stay JSON.
  json recipe;
  json hardware_profile;
  json software_profile;
  json environment;
  std::string environment_fingerprint;

  json quality_metadata;  ///< Free-form, and only passed on.
  json variant_metadata;
  std::optional<command_config> command;

  benchmark_kind kind = benchmark_kind::workload;
  /// Whether a workload declared `kind` and its metrics' traits. Else they are inferred, as for
  /// other tools' results, and a record does not store them.
  bool traits_are_declared = false;

  /// The physical machine: its GPU's UUID, else its host's name, else empty.
  [[nodiscard]] std::string machine_id() const;
  /// The GPU's name, or for a host benchmark that of the drive or the CPU.
  [[nodiscard]] std::string device() const;
  [[nodiscard]] int gpu_count() const;
  [[nodiscard]] std::string driver() const;
  [[nodiscard]] std::string host_name() const;
  /// Such as "Release", for the program of a project that calls perflane_add_tests().
  [[nodiscard]] std::string build_type() const;
  /// The id that selects its config. A result that a command wrote may have another.
  [[nodiscard]] std::string const& config_id() const {
    return command ? command->benchmark_id : benchmark_id;
  }
  /// The hub name or folder of the recipe's model.
  [[nodiscard]] std::string model_path() const;
  /// One of the recipe's `params`, which holds only those that the config wrote out; else null.
  [[nodiscard]] json const& param(std::string_view name) const;
};

}  // namespace perflane
