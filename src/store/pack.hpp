#pragma once

// A pack holds old records of one work on a remote. It is text: a line of JSON for each record, and
// a last line that shows it to be whole. So deleting a line removes that record, and no other.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "record/record.hpp"
#include "support/clock.hpp"

namespace perflane {

/// The folder of a remote that has a folder of packs for each work.
inline constexpr std::string_view packs_folder = ".packs/";
/// Hugging Face refuses a file over 10 MiB.
inline constexpr std::size_t max_pack_bytes = std::size_t{8} << 20U;
inline constexpr std::string_view pack_end = "{\"end\":true}\n";

struct packed_record {
  std::string blob;  ///< Git's name for the bytes.
  std::string path;  ///< Where it lay on the remote.
  std::string bytes;
};

/// Throws input_error as read_record does.
[[nodiscard]] record parse_packed_record(packed_record const& packed);

/// What a store would read. No part may start with a dot, so none leads out of the store either.
[[nodiscard]] bool is_record_path(std::string const& path);

/// The name of the folder that holds the packs of a cohort::work_key().
[[nodiscard]] std::string work_folder(std::string const& work_key);

/// A record's line. Empty if no pack can hold it, as it is too large or is not UTF-8.
[[nodiscard]] std::string pack_line(packed_record const& packed);

struct pack_contents {
  std::vector<packed_record> records;  ///< Those that are intact.
  std::string problem;                 ///< Empty if that is all of them.
};

[[nodiscard]] pack_contents read_pack(std::string_view text);
/// One record of a pack, if it is there and intact.
[[nodiscard]] std::optional<packed_record> find_in_pack(std::string_view text,
                                                        std::string const& blob);

/// What a pack's name, FROM_UNTIL_BYTES_BLOB.jsonl, tells without fetching it. The defaults are for
/// a file that is named otherwise.
struct pack_label {
  std::string from;  ///< The time of its oldest record, by pack_time.
  std::string until = "~";
  std::size_t bytes = max_pack_bytes;

  [[nodiscard]] static pack_label of(std::string const& path);
  [[nodiscard]] std::string file_name(std::string const& blob) const;
  [[nodiscard]] bool spans(std::string const& time) const { return from <= time && time <= until; }
};

/// A time to the second, as a text that sorts as times do.
[[nodiscard]] std::string pack_time(instant time);

}  // namespace perflane
