#include "paths.hpp"

namespace perflane::test {

std::string source_dir() { return SOURCE_DIR; }
std::string build_dir() { return BUILD_DIR; }
char const* stand_in_nvml_path() { return BUILD_DIR "/tests/stand_ins/libnvidia-ml.so.1"; }

}  // namespace perflane::test
