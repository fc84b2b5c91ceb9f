#pragma once

// Tables are stored column by column, as in Arrow and cuDF. A struct of 8-byte fields is the
// schema, and kernels read and write rows of that type; the compiler drops the loads of fields
// that a kernel does not use.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include <perflane/seeded.hpp>

#include "workloads/dataframe/context.hpp"

namespace perflane::bench::dataframe {

using row_index = std::uint32_t;

/// The most rows in a table, as in cuDF. It is one less than the largest int, since a column of
/// offsets has one more entry.
inline constexpr std::size_t max_rows = std::numeric_limits<std::int32_t>::max() - 1;

/// A view of a table's columns, which a kernel takes by value.
template <typename Row>
struct table_view {
  static constexpr std::size_t columns = sizeof(Row) / sizeof(std::uint64_t);
  static_assert(sizeof(Row) % sizeof(std::uint64_t) == 0);

  std::uint64_t* words;  ///< [columns, stride]
  std::size_t stride;

  [[nodiscard]] PERFLANE_HOST_DEVICE Row load(std::size_t index) const {
    std::uint64_t fields[columns];  // NOLINT(*-avoid-c-arrays): std::array is for the host only.
    for (std::size_t i = 0; i < columns; ++i) {
      fields[i] = words[i * stride + index];
    }
    Row row{};
    std::memcpy(&row, fields, sizeof(row));
    return row;
  }

  PERFLANE_HOST_DEVICE void store(std::size_t index, Row const& row) const {
    std::uint64_t fields[columns];  // NOLINT(*-avoid-c-arrays)
    std::memcpy(fields, &row, sizeof(row));
    for (std::size_t i = 0; i < columns; ++i) {
      words[i * stride + index] = fields[i];
    }
  }
};

/// Owns a table's columns in device memory.
template <typename Row>
class table {
 public:
  table(context const& gpu, std::size_t rows)
      : rows_{rows},
        stride_{(rows + aligned_rows - 1) / aligned_rows * aligned_rows},
        words_{gpu, table_view<Row>::columns * stride_} {}

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return rows_ * sizeof(Row); }
  [[nodiscard]] table_view<Row> view() const noexcept { return {words_.data(), stride_}; }
  [[nodiscard]] std::span<std::uint64_t> words() const noexcept { return words_.values(); }

 private:
  static constexpr std::size_t aligned_rows = 32;  // Each column starts at a multiple of 256 bytes.

  std::size_t rows_;
  std::size_t stride_;
  column<std::uint64_t> words_;
};

/// Copies a table to the host as rows. Waits for the stream.
template <typename Row>
[[nodiscard]] std::vector<Row> rows_on_host(context const& gpu, table<Row> const& from) {
  auto words = to_host(gpu, from.words());
  table_view<Row> const copy{words.data(), from.view().stride};
  std::vector<Row> rows(from.rows());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i] = copy.load(i);
  }
  return rows;
}

/// A column of text, as Arrow's large strings: row i is chars[offsets[i], offsets[i + 1]).
struct text_column {
  column<std::int64_t> offsets;
  column<char> chars;

  [[nodiscard]] std::size_t bytes() const noexcept {
    return offsets.values().size_bytes() + chars.size();
  }
};

/// A table with one more column, of text.
template <typename Row>
struct table_with_text {
  table<Row> numbers;
  text_column text;

  [[nodiscard]] std::size_t bytes() const noexcept { return numbers.bytes() + text.bytes(); }
};

}  // namespace perflane::bench::dataframe
