#pragma once

// The table of the formats that `import`, `compare` and commands read, and that `export` writes.

#include <span>

#include "formats/results.hpp"
#include "machine/lanes.hpp"

namespace perflane {

/// A file that may hold results, as a format's reader sees it.
struct result_source {
  fs::path file;
  json_field root;        ///< The file's JSON. Its value is null while `text` is offered.
  std::string_view text;  ///< In UTF-8. Empty while JSON is offered.
  provenance here;        ///< Stands in for what the file does not say of its origin.
  notifier notify;
  std::vector<run_result>* skipped = nullptr;  ///< If set, takes the cases that skipped themselves.
  std::string_view json_text;  ///< What `root` was parsed from, or what `is_amid_text` took.
  read_for purpose = read_for::judging;
  /// The JSON was found in a log, which may hold any other JSON too. A format whose files are known
  /// by no more than a common key does not recognise it.
  bool is_from_log = false;

  /// Whether the JSON is an object with this key.
  [[nodiscard]] bool has(std::string_view key) const { return root.value().contains(key); }
};

/// The records that a format's writer is given.
struct export_job {
  std::span<record const> verdicts;  ///< See newest_verdicts.
  std::span<record const> figures;   ///< See newest_figures.
  lane_table const* lanes = nullptr;
  bool require_baseline = false;
  notifier notify;  ///< Is told what the format had to leave out.
};

struct exported_file {
  std::string name;  ///< Safe to put under a folder. Empty where the user names the one file.
  std::string bytes;
};

/// One row of the table. A format lacks the members of the direction that it does not support.
/// Readers and writers throw input_error.
struct result_format {
  std::string_view name;       ///< As it follows "results of" in a message.
  std::string_view file_type;  ///< Which of its outputs is read, if the tool has several.
  bool (*recognises)(result_source const&) = nullptr;
  std::vector<run_result> (*read)(result_source const&) = nullptr;
  /// Whether a text that is not one JSON document holds the tool's JSON all the same. `read` then
  /// gets a null `root`.
  bool (*is_amid_text)(std::string_view text) = nullptr;
  bool joins_lines = false;  ///< `read` gets all its objects in a file of JSON lines as one list.

  char const* option = nullptr;  ///< Of `perflane export`.
  char const* help = nullptr;
  bool fills_folder = false;  ///< The option names a folder, and not a file.
  bool is_monitored = false;  ///< Of a store, it takes main's state and the soaks that are running.
  std::vector<exported_file> (*write)(export_job const&) = nullptr;
};

/// Every format. The first that recognises a file reads it.
[[nodiscard]] std::span<result_format const> result_formats();

/// The formats that can be read, in words: "Google Benchmark, nvbench, ... or Bencher".
[[nodiscard]] std::string readable_format_names(bool with_file_types);

/// The error for the file, or the item of a list, that has this name.
[[nodiscard]] unknown_format no_result_in(std::string const& name);

/// Refuses the file of `root` if `count` is past max_results_in_file. A result takes far more
/// memory than its text, so a reader asks before it makes them.
void require_room_for(std::size_t count, json_field const& root);

// Each is defined in the file or folder of its name.
[[nodiscard]] result_format records_format();
[[nodiscard]] result_format gbench_format();
[[nodiscard]] result_format fio_format();
[[nodiscard]] result_format dgx_pixels_format();
[[nodiscard]] result_format gdx_format();
[[nodiscard]] result_format nvbench_format();
[[nodiscard]] result_format pytest_benchmark_format();
[[nodiscard]] result_format hyperfine_format();
[[nodiscard]] result_format llama_bench_format();
[[nodiscard]] result_format llama_benchy_format();
[[nodiscard]] result_format vllm_format();
[[nodiscard]] result_format nccl_tests_format();
[[nodiscard]] result_format nvbandwidth_format();
[[nodiscard]] result_format github_action_format();
[[nodiscard]] result_format bencher_format();
[[nodiscard]] result_format junit_format();
[[nodiscard]] result_format prometheus_format();

}  // namespace perflane
