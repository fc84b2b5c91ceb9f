#include <bit>
#include <cstring>
#include <stdexcept>

#include "ops/reference/elements.hpp"
#include "ops/reference/reference_backend.hpp"

namespace perflane::ops {
namespace {

/// Reads an element of a mapped file, in which it may have any alignment.
template <typename T>
T load_unaligned(tensor const& host, std::int64_t index) {
  T value;
  std::memcpy(&value, host.data<std::byte>() + index * sizeof(T), sizeof(T));
  return value;
}

float from_fp16(std::uint16_t bits) {
  auto const exponent = (bits >> 10U) & 0x1fU;
  auto const fraction = static_cast<float>(bits & 0x3ffU);
  float magnitude = std::ldexp(fraction, -24);
  if (exponent == 0x1fU) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  } else if (exponent > 0) {
    magnitude = std::ldexp(fraction + 1024, static_cast<int>(exponent) - 25);
  }
  return (bits & 0x8000U) == 0 ? magnitude : -magnitude;
}

float load_as_float(tensor const& host, std::int64_t index) {
  switch (host.type) {
    case dtype::fp32:
      return load_unaligned<float>(host, index);
    case dtype::fp16:
      return from_fp16(load_unaligned<std::uint16_t>(host, index));
    case dtype::bf16:
      return std::bit_cast<float>(std::uint32_t{load_unaligned<std::uint16_t>(host, index)} << 16U);
    default:
      throw std::invalid_argument{"cannot upload " + host.text()};
  }
}

}  // namespace

std::uintptr_t reference_backend::allocate(placement /*where*/, std::size_t bytes) {
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  allocations_.push_back(std::make_unique_for_overwrite<block[]>(bytes / sizeof(block) + 1));
  return reinterpret_cast<std::uintptr_t>(allocations_.back().get());
}

void reference_backend::fill_bytes(tensor const& out, unsigned char byte) {
  std::memset(out.data(), byte, out.bytes());
}

void reference_backend::fill_seeded(tensor const& out, seeded_fill values) {
  auto* const first = reference::element(out);
  for (std::int64_t i = 0, count = out.size(); i < count; ++i) {
    first[reference::offset_of(out, i)] = values(i);
  }
}

void reference_backend::fetch(tensor const& out, tensor const& offloaded) {
  std::memcpy(out.data(), offloaded.data(), out.bytes());
}

void reference_backend::upload(tensor const& out, tensor const& host) {
  if (out.type == host.type && out.is_dense()) {
    fetch(out, host);
    return;
  }
  for (std::int64_t i = 0, count = out.size(); i < count; ++i) {
    reference::element(out)[reference::offset_of(out, i)] = load_as_float(host, i);
  }
}

void reference_backend::download(std::span<float> out, tensor const& x) {
  copy(host_view(out, x.shape), x);
}

void reference_backend::download_integers(std::span<std::int32_t> out, tensor const& x) {
  fetch(host_view(out), x);
}

}  // namespace perflane::ops
