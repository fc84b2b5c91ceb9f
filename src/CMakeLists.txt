# The CUDA-free libraries behind the command and the CTest program, and the command itself.

# perflane_add_layer(NAME [USES layer...] [LIBRARIES target...])
#
# Builds perflane_NAME from the folder NAME. It may include the layers that it USES, and theirs.
function(perflane_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(TRANSFORM arg_USES PREPEND perflane_)
  add_library(perflane_${name} STATIC ${sources})
  target_include_directories(perflane_${name} PUBLIC . ../fixtures/include)
  target_link_libraries(perflane_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
  # The other layers read whole histories, simulate, or run beside a benchmark.
  if(name MATCHES "^(ab|bisect|ci|health|import|machine|runner)$")
    perflane_apply_settings(perflane_${name} GLUE)
  else()
    perflane_apply_settings(perflane_${name} UNTIMED)
    set(optimised_layers ${optimised_layers} $<TARGET_FILE:perflane_${name}> PARENT_SCOPE)
  endif()
endfunction()

# From the bottom up. Workers may link `support`, and no other.
perflane_add_layer(support LIBRARIES fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
                                     Boost::headers OpenSSL::Crypto ICU::i18n ICU::uc)
perflane_add_layer(telemetry USES support LIBRARIES ${CMAKE_DL_LIBS})
perflane_add_layer(record USES telemetry)
perflane_add_layer(config USES record)
perflane_add_layer(machine USES record)
perflane_add_layer(gate USES config machine)
perflane_add_layer(store USES gate LIBRARIES SQLiteCpp)
perflane_add_layer(formats USES store)
perflane_add_layer(profile USES record LIBRARIES ${CMAKE_DL_LIBS})
perflane_add_layer(runner USES formats profile)
perflane_add_layer(report USES runner)
perflane_add_layer(ab USES report)
perflane_add_layer(soak USES report)
perflane_add_layer(health USES report)
perflane_add_layer(import USES report)
perflane_add_layer(fleet USES ab soak health import)
perflane_add_layer(bisect USES ab)
perflane_add_layer(ci USES fleet bisect)
perflane_add_layer(dashboard USES fleet)
target_compile_definitions(perflane_support PUBLIC PERFLANE_VERSION="${PROJECT_VERSION}")

set(web "${CMAKE_CURRENT_SOURCE_DIR}/dashboard/web")
set(embed "${PROJECT_SOURCE_DIR}/cmake/embed_dashboard.cmake")
set(page "${CMAKE_CURRENT_BINARY_DIR}/dashboard_page.cpp")
file(GLOB web_files CONFIGURE_DEPENDS "${web}/*")
add_custom_command(OUTPUT "${page}" DEPENDS ${web_files} "${PERFLANE_CHART_JS}" "${embed}" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DWEB=${web}" "-DCHART_JS=${PERFLANE_CHART_JS}" "-DOUTPUT=${page}"
          -P "${embed}")
set_source_files_properties("${page}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                 COMPILE_OPTIONS -Wno-overlength-strings)
target_sources(perflane_dashboard PRIVATE "${page}")

# Every layer, for the programs on top.
add_library(perflane_core INTERFACE)
target_link_libraries(perflane_core INTERFACE perflane_ci perflane_dashboard)
# The linker keeps the first copy that it meets of each template, such as std::string's. As options,
# these come before a program's unoptimised objects, whose copies would halve the speed of all.
target_link_options(perflane_core INTERFACE
  LINKER:--whole-archive ${optimised_layers} LINKER:--no-whole-archive)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(perflane ${command_sources})
target_link_libraries(perflane PRIVATE perflane_core CLI11::CLI11)
perflane_place_program(perflane bin)
perflane_apply_settings(perflane GLUE)
