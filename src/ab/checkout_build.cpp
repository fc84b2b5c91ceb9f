#include "ab/checkout_build.hpp"

#include <algorithm>
#include <fstream>
#include <string_view>

#include <fmt/format.h>

#include "machine/host_facts.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace perflane {

fs::path build_checkout(fs::path const& checkout) {
  auto build = checkout / "build";
  // A compiler can take 2 GiB, and running out of memory hangs a Spark.
  auto const affordable = static_cast<int>(available_host_bytes().value_or(0) >> 31U);
  auto const jobs = std::clamp(affordable, 1, std::max(1, detect_host().cpus));
  std::vector<std::string> configure{"cmake", "-S", checkout, "-B", build};
  if (!fs::exists(build / "CMakeCache.txt")) {
    // The last two are for a project that uses perflane.
    configure.insert(configure.end(), {"-DPERFLANE_BUILD_TESTS=OFF", "-DCMAKE_BUILD_TYPE=Release",
                                       "-Dperflane_ROOT=" + install_root().string()});
  }
  for (auto const& step :
       {configure,
        {"cmake", "--build", build, "--config", "Release", "--parallel", std::to_string(jobs)}}) {
    if (auto const ended = run_process(step, std::chrono::hours{2}); !ended.failure.empty()) {
      throw input_error{
          fmt::format("{} does not build: cmake {}", checkout.string(), ended.failure_with_log())};
    }
  }
  return build;
}

fs::path checkout_of(fs::path const& side) {
  constexpr std::string_view key = "CMAKE_HOME_DIRECTORY:INTERNAL=";
  std::ifstream cache{side / "CMakeCache.txt"};
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(key)) {
      return line.substr(key.size());
    }
  }
  return side;
}

}  // namespace perflane
