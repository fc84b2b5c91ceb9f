#pragma once

#include <filesystem>
#include <fstream>
#include <span>

namespace perflane::bench {

/// Writes raw FP32 values, as numpy.fromfile reads them.
inline void save_raw(std::filesystem::path const& file, std::span<float const> values) {
  std::ofstream stream{file, std::ios::binary};
  stream.exceptions(std::ios::failbit | std::ios::badbit);
  stream.write(reinterpret_cast<char const*>(values.data()),
               static_cast<std::streamsize>(values.size_bytes()));
  stream.close();
}

}  // namespace perflane::bench
