#include <algorithm>
#include <cmath>

#include "workloads/dataframe/checks.hpp"
#include "workloads/dataframe/table_workload.hpp"

namespace perflane::bench::dataframe {
namespace {

class seeded_join {
 public:
  static join_shape read_shape(settings& params) {
    auto const left_rows = read_rows(params, "left_rows", 10'000'000);
    auto const right_rows = read_rows(params, "right_rows", 5'000'000);
    auto const ids =
        static_cast<double>(left_rows) / (1 - params.number("unmatched", 0, {0, 0.99}));
    return {left_rows, right_rows, static_cast<std::size_t>(std::llround(ids))};
  }

  static footprint footprint_of(join_shape shape) {
    // A left row has 48 bytes and 12 of matches. A right row has 24, a node of 32, and either 32 of
    // hash table or, later, 72 of its pair in the result.
    return {shape.left_rows + shape.right_rows, 60 * shape.left_rows + 128 * shape.right_rows};
  }

  seeded_join(context const& gpu, join_shape shape)
      : left_{seeded_left(gpu, shape)},
        right_{seeded_right(gpu, shape)},
        expected_{expected_of_join(gpu, shape, left_, right_)} {}

  [[nodiscard]] table_with_text<joined_row> run(context const& gpu) const {
    return inner_join(gpu, left_, right_);
  }

  [[nodiscard]] output_check check(context const& gpu,
                                   table_with_text<joined_row> const& result) const {
    return check_same_rows(fingerprint_of(gpu, result), expected_);
  }

  [[nodiscard]] std::size_t moved_bytes(table_with_text<joined_row> const& result) const {
    return left_.bytes() + right_.bytes() + result.bytes();
  }

 private:
  table_with_text<left_row> left_;
  table<right_row> right_;
  fingerprint expected_;
};

class seeded_group_by {
 public:
  static grouping_shape read_shape(settings& params) {
    auto const rows = read_rows(params, "rows", 20'000'000);
    auto const groups = read_rows(params, "groups", std::min<std::int64_t>(rows, 1'000'000));
    if (groups > rows) {
      params.reject("groups", "is more than there are rows; write at most " + std::to_string(rows));
    }
    return {rows, groups, params.choice("keys", "uniform", {"uniform", "zipf"}) == "zipf"};
  }

  static footprint footprint_of(grouping_shape shape) {
    // A group has two slots of 77 bytes, and 72 in the result. The host holds its tally, two copies
    // of its row and an entry in a map.
    return {shape.rows, (sizeof(keyed_row) + sizeof(row_index)) * shape.rows + 226 * shape.groups,
            256 * shape.groups};
  }

  seeded_group_by(context const& gpu, grouping_shape shape)
      : seeded_group_by{gpu, shape, seeded_groups(gpu, shape)} {}

  [[nodiscard]] table<group_row> run(context const& gpu) const {
    return group_by(gpu, input_, tallies_.size());
  }

  [[nodiscard]] output_check check(context const& gpu, table<group_row> const& result) const {
    return check_groups(gpu, result, tallies_);
  }

  [[nodiscard]] std::size_t moved_bytes(table<group_row> const& result) const {
    return input_.bytes() + result.bytes();
  }

 private:
  seeded_group_by(context const& gpu, grouping_shape shape, grouped_input made)
      : tallies_{tally_groups(gpu, shape, made)}, input_{std::move(made.rows)} {}

  std::vector<group_tally> tallies_;
  table<keyed_row> input_;
};

class seeded_sort {
 public:
  static std::size_t read_shape(settings& params) { return read_rows(params, "rows", 10'000'000); }

  /// The input, its packed copy and the result, and the order.
  static footprint footprint_of(std::size_t rows) {
    return {rows, (3 * sizeof(event_row) + sizeof(row_index)) * rows};
  }

  seeded_sort(context const& gpu, std::size_t rows) : input_{seeded_events(gpu, rows)} {}

  [[nodiscard]] table<event_row> run(context const& gpu) const { return sort_events(gpu, input_); }

  [[nodiscard]] output_check check(context const& gpu, table<event_row> const& result) const {
    return check_sorted(gpu, result, input_);
  }

  [[nodiscard]] std::size_t moved_bytes(table<event_row> const& result) const {
    return input_.bytes() + result.bytes();
  }

 private:
  table<event_row> input_;
};

class seeded_filter {
 public:
  static std::size_t read_shape(settings& params) { return read_rows(params, "rows", 20'000'000); }

  /// The input, an index for each row, and the quarter that passes.
  static footprint footprint_of(std::size_t rows) {
    return {rows, (sizeof(event_row) + sizeof(row_index) + sizeof(event_row) / 4) * rows};
  }

  seeded_filter(context const& gpu, std::size_t rows) : input_{seeded_events(gpu, rows)} {}

  [[nodiscard]] table<event_row> run(context const& gpu) const {
    return filter_events(gpu, input_);
  }

  [[nodiscard]] output_check check(context const& gpu, table<event_row> const& result) const {
    return check_filtered(gpu, result, input_);
  }

  /// The condition reads two of the four columns; the other two matter only in rows that pass.
  [[nodiscard]] std::size_t moved_bytes(table<event_row> const& result) const {
    return input_.bytes() / 2 + result.bytes() / 2 + result.bytes();
  }

 private:
  table<event_row> input_;
};

registration<table_workload<seeded_join>> const join_entry{"join", "dataframe"};
registration<table_workload<seeded_group_by>> const group_by_entry{"group-by", "dataframe"};
registration<table_workload<seeded_sort>> const sort_entry{"sort", "dataframe"};
registration<table_workload<seeded_filter>> const filter_entry{"filter", "dataframe"};

}  // namespace
}  // namespace perflane::bench::dataframe
