#pragma once

#include <sys/resource.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace perflane {

inline constexpr std::size_t default_max_output_bytes = std::size_t{64} << 20U;

/// A file that children can open by path. It lives in memory, so a killed run leaves nothing.
class memory_file {
 public:
  explicit memory_file(std::string_view contents = {});

  [[nodiscard]] int number() const noexcept { return file_.get(); }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::string contents(std::size_t max_bytes = default_max_output_bytes) const;

 private:
  descriptor file_;
};

struct process_result {
  /// Empty after exit status 0; else words that follow the program's name, such as "crashed ...".
  std::string failure;
  int exit_code = -1;  ///< -1 unless the program ended by itself.
  std::string output;
  std::string errors;
  double wall_s = 0.0;  ///< From start to exit. Only a subreaper measures it.
  double cpu_s = 0.0;   ///< Of the program, and of its children that were waited for.

  /// The end of the program's output, then of its errors, without secrets.
  [[nodiscard]] std::string log(std::size_t max_bytes_of_each = 8192) const;
  /// The failure and below it a shorter log, for an error message.
  [[nodiscard]] std::string failure_with_log() const;
};

/// The time in user mode and in the kernel.
[[nodiscard]] double cpu_seconds(rusage const& used);

/// What a child writes straight to our standard error, for someone who follows a long job.
enum class echo { nothing, errors, everything };

/// Where a child differs from this process.
struct process_setting {
  std::string folder;  ///< The working folder; ours if empty.
  /// Changes to our environment. A name without a value is removed.
  std::map<std::string, std::optional<std::string>> variables;
  std::string input;
  echo shown = echo::nothing;  ///< What is shown is not kept.
  /// The child is stopped when it has printed more than this.
  std::size_t max_output_bytes = default_max_output_bytes;
  /// Also ends the children that left its process group (support/subreaper.hpp).
  bool has_subreaper = false;
  /// Lets a program that cleans up run even after a signal (support/interruption.hpp).
  bool outlasts_interruption = false;
};

/// Runs a program, never through a shell. It ends with its children at the time limit, and it does
/// not outlive this process.
[[nodiscard]] process_result run_process(std::vector<std::string> arguments,
                                         std::chrono::duration<double> time_limit,
                                         process_setting const& setting = {});

}  // namespace perflane
