#pragma once

#include <array>
#include <bit>
#include <optional>
#include <random>

#include <gmock/gmock.h>

#include "fixtures/gpu_test.hpp"
#include "workloads/dataframe/table.hpp"

namespace perflane::bench::dataframe {

/// A row's fields as bits, which compare exactly and print.
template <typename Row>
using row_bits = std::array<std::uint64_t, table_view<Row>::columns>;

template <typename Row>
std::vector<row_bits<Row>> bits_of(std::vector<Row> const& rows) {
  std::vector<row_bits<Row>> bits;
  bits.reserve(rows.size());
  for (auto const& row : rows) {
    bits.push_back(std::bit_cast<row_bits<Row>>(row));
  }
  return bits;
}

/// Keys that a hash table or a radix sort could take for special.
inline constexpr std::array<std::int64_t, 5> awkward_keys{
    0, -1, 1, std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};

class on_tables : public gpu_test {
 protected:
  void SetUp() override {
    gpu_test::SetUp();
    if (!IsSkipped()) {
      gpu_.emplace().poison_allocations(true);
    }
  }

  [[nodiscard]] context const& gpu() const { return *gpu_; }

  template <typename T>
  void overwrite(std::span<T> to, std::vector<T> const& values) const {
    gpu().stream().synchronize();
    upload(std::as_writable_bytes(to), values);
  }

  template <typename Row>
  [[nodiscard]] table<Row> table_of(std::vector<Row> const& rows) const {
    table<Row> made{gpu(), rows.size()};
    std::vector<std::uint64_t> words(made.words().size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      table_view<Row>{words.data(), made.view().stride}.store(i, rows[i]);
    }
    overwrite(made.words(), words);
    return made;
  }

  std::int64_t any_below(std::uint64_t limit) {
    return static_cast<std::int64_t>(random_() % limit);
  }
  std::int64_t any_key() { return static_cast<std::int64_t>(random_()); }
  double any_normal() { return std::normal_distribution<double>{}(random_); }

  /// `count` draws from `distinct` keys, the awkward ones first among them.
  std::vector<std::int64_t> any_keys(std::size_t count, std::size_t distinct) {
    std::vector<std::int64_t> keys(count);
    for (auto& key : keys) {
      auto const number = static_cast<std::size_t>(any_below(distinct));
      key = number < awkward_keys.size() ? awkward_keys.at(number)
                                         : static_cast<std::int64_t>(number << 40U);
    }
    return keys;
  }

 private:
  std::optional<context> gpu_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc*): the same tables in every run.
};

}  // namespace perflane::bench::dataframe
