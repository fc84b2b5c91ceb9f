#include "models/weights/seeded_safetensors.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include <nlohmann/json.hpp>

namespace perflane::models {
namespace {

using bf16_bits = std::uint16_t;

template <typename T>
std::string_view bytes_of(std::vector<T> const& values) {
  return {reinterpret_cast<char const*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace

void seeded_safetensors::fill(ops::backend& /*device*/, ops::tensor const& /*out*/,
                              weight_spec const& spec) const {
  ops::require(!spec.entry, "a tensor that is loaded in parts cannot be written");
  specs_[spec.name] = spec;
}

/// Eight bytes of its length, and then JSON, which blanks bring to a multiple of 8.
std::string seeded_safetensors::header() const {
  nlohmann::json table;
  std::uint64_t offset = 0;
  for (auto const& [name, spec] : specs_) {
    auto const end = offset + spec.shape.product() * sizeof(bf16_bits);
    table[name] = {{"dtype", "BF16"},
                   {"shape", std::vector(spec.shape.begin(), spec.shape.end())},
                   {"data_offsets", {offset, end}}};
    offset = end;
  }
  auto text = table.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  return std::string{bytes_of(std::vector<std::uint64_t>{text.size()})} + text;
}

std::uint64_t seeded_safetensors::bytes() const {
  std::uint64_t total = header().size();
  for (auto const& [name, spec] : specs_) {
    total += spec.shape.product() * sizeof(bf16_bits);
  }
  return total;
}

void seeded_safetensors::write(std::function<void(std::string_view)> const& append) const {
  append(header());
  for (auto const& [name, spec] : specs_) {
    std::vector<bf16_bits> values(spec.shape.product());
    std::ranges::generate(
        values, [seeded = seeded_values_of(spec), index = std::uint64_t{0}]() mutable {
          return static_cast<bf16_bits>(std::bit_cast<std::uint32_t>(seeded(index++)) >> 16U);
        });
    append(bytes_of(values));
  }
}

}  // namespace perflane::models
