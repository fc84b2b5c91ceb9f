#pragma once

#include <fcntl.h>

#include <cmath>
#include <fstream>

#include "bench/workloads/workload_driver.hpp"
#include "helpers/scratch.hpp"
#include "workloads/storage/test_folder.hpp"

namespace perflane::bench::storage {

/// Gives a test an empty folder on a drive, and skips where this machine offers none.
class on_drive : public testing::Test {
 protected:
  void SetUp() override {
    workload_config config;
    test_folder const usual{config, {}};
    if (auto const obstacle = usual.obstacle(64 << 20); !obstacle.empty()) {
      GTEST_SKIP() << obstacle;
    }
    test::scoped_variable const parent{"TMPDIR", usual.path()};
    folder.emplace();
  }

  [[nodiscard]] std::unique_ptr<workload> create(std::string const& name,
                                                 param_values params) const {
    params["scratch_dir"] = folder->path().string();
    return create_workload(name, params);
  }

  /// A way in to the nameless file that this process has open in the folder.
  [[nodiscard]] fs::path scratch_path() const {
    for (auto const& entry : fs::directory_iterator{"/proc/self/fd"}) {
      std::error_code closed;
      if (fs::read_symlink(entry, closed).parent_path() == fs::canonical(folder->path())) {
        return entry;
      }
    }
    throw std::logic_error{"no scratch file is open"};
  }

  /// As a failing drive would: behind the workload's back, and with nothing left in the cache.
  void flip_a_bit(std::streamoff offset) const {
    std::fstream file{scratch_path(), std::ios::in | std::ios::out | std::ios::binary};
    auto const byte = file.seekg(offset).get();
    file.seekp(offset).put(static_cast<char>(byte ^ 1)).flush();
    ASSERT_TRUE(file);
    descriptor const cached{::open(scratch_path().c_str(), O_RDONLY)};
    ::fsync(cached.get());
    ::posix_fadvise(cached.get(), 0, 0, POSIX_FADV_DONTNEED);
  }

  std::optional<test::scratch_folder> folder;
};

/// How many bytes a sample moved.
inline double bytes_in(sample const& taken) {
  return std::round(taken.metrics.at("gbps") * 1e9 * taken.time_s);
}

}  // namespace perflane::bench::storage
