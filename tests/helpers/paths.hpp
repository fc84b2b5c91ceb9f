#pragma once

// Where this checkout is. Only paths.cpp is compiled with that knowledge, so every other test
// object is the same in all checkouts, and comes from the compiler's cache.

#include <string>

namespace perflane::test {

std::string source_dir();
std::string build_dir();
char const* stand_in_nvml_path();

}  // namespace perflane::test
