# The CUDA-free library behind the command and the CTest program, and the command itself.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
set(support_sources formats/encoding.cpp support/draft.cpp support/files.cpp support/text.cpp)
list(TRANSFORM support_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
list(REMOVE_ITEM core_sources ${command_sources} ${support_sources})

# Files and text, for the workers too.
add_library(perflane_support STATIC ${support_sources})
target_include_directories(perflane_support PUBLIC .)
target_link_libraries(perflane_support PUBLIC fmt::fmt)
perflane_apply_settings(perflane_support)

set(web "${CMAKE_CURRENT_SOURCE_DIR}/dashboard/web")
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_dashboard.cmake")
set(page "${CMAKE_CURRENT_BINARY_DIR}/dashboard_page.cpp")
file(GLOB web_files CONFIGURE_DEPENDS "${web}/*")
add_custom_command(OUTPUT "${page}" DEPENDS ${web_files} "${PERFLANE_CHART_JS}" "${embed}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DWEB=${web}" "-DCHART_JS=${PERFLANE_CHART_JS}" "-DOUTPUT=${page}"
          -P "${embed}")
set_source_files_properties("${page}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                 COMPILE_OPTIONS -Wno-overlength-strings)

add_library(perflane_core STATIC ${core_sources} "${page}")
target_include_directories(perflane_core PUBLIC .)
target_compile_definitions(perflane_core PUBLIC PERFLANE_VERSION="${PROJECT_VERSION}")
target_link_libraries(perflane_core
  PUBLIC perflane_support fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE Boost::headers OpenSSL::Crypto ${CMAKE_DL_LIBS}
          # Newer releases of CMake have renamed this target, and warn of the old name.
          $<IF:$<TARGET_EXISTS:SQLite3::SQLite3>,SQLite3::SQLite3,SQLite::SQLite3>)
perflane_apply_settings(perflane_core)

add_executable(perflane ${command_sources})
target_link_libraries(perflane PRIVATE perflane_core CLI11::CLI11)
perflane_place_program(perflane bin)
perflane_apply_settings(perflane)
