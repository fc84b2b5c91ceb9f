#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/cells.hpp"

namespace perflane {

struct csv_cells {
  std::size_t line = 0;  ///< Where the row begins, from 1.
  std::vector<std::string> cells;
};

/// A CSV file as a program wrote it or as a spreadsheet saved it again. Columns are named in lower
/// case with underscores. Every reader throws input_error as `FILE: line N: problem; remedy`.
class csv_table {
 public:
  /// Finds the header, and with it the separator, by the `known` columns: it is the line that names
  /// most of them. Nothing if no line near the top of the UTF-8 `text` names two.
  [[nodiscard]] static std::optional<csv_table> find(std::string_view text, std::string name,
                                                     std::span<std::string_view const> known);

  /// Whether `find` would find a header. It reads no rows.
  [[nodiscard]] static bool has_header(std::string_view text,
                                       std::span<std::string_view const> known);

  [[nodiscard]] std::string const& name() const noexcept { return name_; }
  [[nodiscard]] std::vector<std::string> const& columns() const noexcept { return columns_; }
  [[nodiscard]] bool has(std::string_view column) const;
  /// The number of rows below the header that hold data.
  [[nodiscard]] std::size_t rows() const noexcept { return rows_.size(); }

  // A blank cell, and any of a column that the file lacks, gives an empty text or nothing.
  [[nodiscard]] std::string text(std::size_t row, std::string_view column) const;
  [[nodiscard]] std::optional<double> number(std::size_t row, std::string_view column) const;
  [[nodiscard]] std::optional<instant> time(std::size_t row, std::string_view column) const;

  /// Fails with: `column` is "CELL", `problem`.
  [[noreturn]] void fail(std::size_t row, std::string_view column, std::string_view problem) const;

 private:
  /// How many cells can be read by only one convention.
  struct evidence {
    std::size_t american = 0;
    std::size_t european = 0;
  };

  csv_table(std::string name, std::vector<csv_cells> rows);

  void check_widths(csv_cells const& header) const;
  void weigh_evidence(std::span<std::string_view const> known);
  [[nodiscard]] std::string_view cell(std::size_t row, std::string_view column) const;

  std::string name_;
  std::vector<std::string> columns_;
  std::vector<csv_cells> rows_;
  evidence of_numbers_;
  evidence of_times_;
};

}  // namespace perflane
