#include "workloads/gemm/shapes.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

#include <fmt/format.h>

namespace perflane::bench {
namespace {

constexpr std::int64_t max_rows = 1'000'000;

// Up to here INT8 sums stay far below 2^24, where the FP32 reference is exact, and the FP32 limit
// stays well below TF32's error.
constexpr std::int64_t max_row_length = 32768;

std::int64_t read_row_length(settings& params, std::string_view key, std::int64_t fallback,
                             precision const& format) {
  auto const length = params.integer(key, fallback, {1, max_row_length});
  if (length % format.row_multiple != 0) {
    params.reject(key, fmt::format("is {}; for {} write a multiple of {}", length, format.name,
                                   format.row_multiple));
  }
  return length;
}

/// Takes `lead` and then a number off the front of `text`. Gives 0 if they are not there.
std::int64_t take_number(std::string_view& text, char lead) {
  std::int64_t number = 0;
  if (text.starts_with(lead)) {
    auto const* const end = std::from_chars(text.data() + 1, text.data() + text.size(), number).ptr;
    text.remove_prefix(end - text.data());
  }
  return number;
}

std::optional<named_shape> parse_shape(std::string_view text, precision const& format) {
  auto const name = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_"));
  text.remove_prefix(name.size());
  ops::matmul_shape const shape{take_number(text, '='), take_number(text, 'x'),
                                take_number(text, 'x')};

  auto const fits_a_row = [&](std::int64_t length) {
    return length >= 1 && length <= max_row_length && length % format.row_multiple == 0;
  };
  if (name.empty() || !text.empty() || shape.m < 1 || shape.m > max_rows || !fits_a_row(shape.n) ||
      !fits_a_row(shape.k)) {
    return std::nullopt;
  }
  return named_shape{fmt::format("{}_", name), shape};
}

}  // namespace

std::vector<named_shape> read_shapes(settings& params, precision const& format) {
  auto const size = read_row_length(params, "size", 8192, format);
  ops::matmul_shape const main{.m = params.integer("m", size, {1, max_rows}),
                               .n = read_row_length(params, "n", size, format),
                               .k = read_row_length(params, "k", size, format)};
  std::vector<named_shape> shapes{{"", main}};

  for (auto const& text : params.texts("more_shapes", {})) {
    auto const parsed = parse_shape(text, format);
    if (!parsed || std::ranges::count(shapes, parsed->prefix, &named_shape::prefix) != 0) {
      params.reject("more_shapes",
                    fmt::format(R"(has "{}"; write NAME=MxNxK with a lower-case name of its own, )"
                                "M up to {}, and N and K multiples of {} up to {}",
                                text, max_rows, format.row_multiple, max_row_length));
    }
    shapes.push_back(*parsed);
  }
  return shapes;
}

}  // namespace perflane::bench
