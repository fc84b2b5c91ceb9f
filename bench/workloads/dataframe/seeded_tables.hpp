#pragma once

// The GDX suite's tables, made on the device. Its keys are small integers; ours are those integers
// scrambled over all 64 bits, so that no operation can use a key as an index.

#include "workloads/dataframe/events.hpp"
#include "workloads/dataframe/group_by.hpp"
#include "workloads/dataframe/join.hpp"

namespace perflane::bench::dataframe {

/// Scrambles a number into a key. No two numbers give the same one.
[[nodiscard]] PERFLANE_HOST_DEVICE constexpr std::int64_t key_of(std::uint64_t number) {
  return static_cast<std::int64_t>(seeded_bits(0, number));
}

/// The number that a key was made from. Each step of seeded_bits is undone, the last first.
[[nodiscard]] constexpr std::uint64_t number_of(std::int64_t key) {
  auto const unshifted = [](std::uint64_t bits, unsigned by) {
    return bits ^ (bits >> by) ^ (bits >> 2 * by);
  };
  auto bits = unshifted(static_cast<std::uint64_t>(key), 31) * 0x319642b2d24d8ec3U;
  bits = unshifted(bits, 27) * 0x96de1b173f119089U;
  return unshifted(bits, 30) * 0xf1de83e19937733dU - 1;
}
static_assert(number_of(key_of(0)) == 0 && number_of(key_of(987'654'321)) == 987'654'321);

struct join_shape {
  std::size_t left_rows;
  std::size_t right_rows;
  std::size_t right_ids;  ///< Right rows draw from so many ids; the left table has the first ones.

  /// The left row that has this right row's id, if it is below left_rows.
  [[nodiscard]] PERFLANE_HOST_DEVICE constexpr std::size_t partner_of(std::size_t right) const {
    return seeded_bits(1, right) % right_ids;
  }
};

/// The length of the longest text in the left table, whose texts are "text_0" to "text_999".
inline constexpr std::size_t longest_text = 8;

[[nodiscard]] table_with_text<left_row> seeded_left(context const& gpu, join_shape shape);
[[nodiscard]] table<right_row> seeded_right(context const& gpu, join_shape shape);

struct grouping_shape {
  std::size_t rows;
  std::size_t groups;
  bool skewed;  ///< Zipf's law: the k-th group gets rows in proportion to 1 / k.
};

/// Grouped values are whole multiples of this. Every sum is then exact in whatever order threads
/// add, and can be checked to the bit; the work is the same as for any other doubles.
inline constexpr double value_step = 1.0 / 256;

struct grouped_input {
  table<keyed_row> rows;
  column<row_index> groups;  ///< The number behind each row's key, for the check alone.
};

[[nodiscard]] grouped_input seeded_groups(context const& gpu, grouping_shape shape);

/// A seeded table of events, whose timestamps count up from 0.
[[nodiscard]] table<event_row> seeded_events(context const& gpu, std::size_t rows);

}  // namespace perflane::bench::dataframe
