# Lets `ctest -L gb10` work in the source root as it does in build/. This file is not generated.

# CTest reads this file from its own folder and leaves CMAKE_CURRENT_LIST_DIR empty.
get_filename_component(build_dir build ABSOLUTE)

# Left alone, CTest would find no test and call that a success.
if(NOT EXISTS "${build_dir}/CTestTestfile.cmake")
  message(FATAL_ERROR "perflane is not built in ${build_dir}. Run ./run first.")
endif()

subdirs(build)
