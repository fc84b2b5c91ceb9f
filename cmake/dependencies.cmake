# The libraries that every build needs. ./run learns from this file what to install.

include(require_library)

find_package(Threads REQUIRED)

perflane_require_library(OpenSSL COMPONENTS Crypto TARGET OpenSSL::Crypto APT libssl-dev)
perflane_require_library(SQLiteCpp TARGET SQLiteCpp APT libsqlitecpp-dev)
if(TARGET SQLite3::SQLite3)  # Newer CMakes warn of the older name, which SQLiteCpp's package links.
  set_property(TARGET SQLite::SQLite3 PROPERTY DEPRECATION)
endif()
perflane_require_library(ICU COMPONENTS uc i18n TARGET ICU::i18n APT libicu-dev)

perflane_require_library(fmt VERSION 9 TARGET fmt::fmt APT libfmt-dev
  URL https://github.com/fmtlib/fmt/archive/10.1.1.tar.gz
  SHA256 78b8c0a72b1c35e4443a7e308df52498252d1cefc2b08c9a97bc9ee6cfe61f8b
  OPTIONS FMT_INSTALL=OFF)

perflane_require_library(nlohmann_json VERSION 3.11 TARGET nlohmann_json::nlohmann_json
  APT nlohmann-json3-dev
  URL https://github.com/nlohmann/json/archive/v3.11.3.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)

# Only Boost.Math's headers are used. CMake 4 finds them through Boost's own package, and 3.25 too
# when it is asked to.
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON)
perflane_require_library(Boost TARGET Boost::headers APT libboost-dev)
unset(CMAKE_FIND_PACKAGE_PREFER_CONFIG)

perflane_require_library(CLI11 VERSION 2.1 TARGET CLI11::CLI11 APT libcli11-dev
  URL https://github.com/CLIUtils/CLI11/archive/v2.4.2.tar.gz
  SHA256 f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)

perflane_require_library(benchmark VERSION 1.7 TARGET benchmark::benchmark APT libbenchmark-dev
  URL https://github.com/google/benchmark/archive/v1.9.1.tar.gz
  SHA256 32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
  OPTIONS BENCHMARK_ENABLE_TESTING=OFF BENCHMARK_ENABLE_INSTALL=OFF BENCHMARK_ENABLE_WERROR=OFF)

# The dashboard embeds it. Debian 12 and Ubuntu 24.04 both have this release.
perflane_require_file(PERFLANE_CHART_JS share/javascript/chart.js/chart.min.js APT libjs-chart.js
  URL https://cdn.jsdelivr.net/npm/chart.js@3.9.1/dist/chart.min.js
  SHA256 fbc45926e6b46845a0f905552a0e0b1331049bff1115ecf94dbe0904d895e710)

# The lanes are GoogleTest programs, so this is needed even when tests/ is not built.
set(gtest_part GTest::gtest)
if(PROJECT_IS_TOP_LEVEL)
  set(gtest_part GTest::gmock_main)
endif()
perflane_require_library(GTest TARGET ${gtest_part} APT libgtest-dev libgmock-dev
  URL https://github.com/google/googletest/archive/refs/tags/v1.16.0.tar.gz
  SHA256 78c676fc63881529bf97bf9d45948d905a66833fbfa5318ea2cd7478cb98f399
  OPTIONS INSTALL_GTEST=OFF)
