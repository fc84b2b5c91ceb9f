# Has a build note, beside each program, the commit that it was built from. A record then names that
# commit, whatever is checked out when the program runs. No stamp causes anything to be compiled.

include_guard(GLOBAL)

function(_perflane_stamp_program target)
  get_property(stamped GLOBAL PROPERTY PERFLANE_STAMPED)
  if(target IN_LIST stamped)
    return()
  elseif(NOT stamped)
    cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _perflane_stamp_all_programs)
  endif()
  set_property(GLOBAL APPEND PROPERTY PERFLANE_STAMPED ${target})
  # For a build of this target alone. CMake allows that only in the target's own folder.
  get_target_property(folder ${target} SOURCE_DIR)
  if(folder STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    _perflane_stamp_command(command ${target})
    add_custom_command(TARGET ${target} POST_BUILD COMMAND ${command} VERBATIM)
  endif()
endfunction()

# A whole build also stamps the programs that it found up to date.
function(_perflane_stamp_all_programs)
  get_property(stamped GLOBAL PROPERTY PERFLANE_STAMPED)
  foreach(target IN LISTS stamped)
    get_property(is_excluded TARGET ${target} PROPERTY EXCLUDE_FROM_ALL)
    get_property(folder TARGET ${target} PROPERTY BINARY_DIR)
    while(folder AND NOT is_excluded)
      get_property(is_excluded DIRECTORY "${folder}" PROPERTY EXCLUDE_FROM_ALL)
      get_property(folder DIRECTORY "${folder}" PROPERTY PARENT_DIRECTORY)
    endwhile()
    if(is_excluded)
      list(REMOVE_ITEM stamped ${target})
    endif()
  endforeach()
  if(stamped)
    _perflane_stamp_command(command ${stamped})
    add_custom_target(perflane-stamps ALL COMMAND ${command} COMMENT "Noting the commit" VERBATIM)
    add_dependencies(perflane-stamps ${stamped})
  endif()
endfunction()

# _perflane_stamp_command(OUT TARGET...)
function(_perflane_stamp_command out)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE programs)
  set(${out} sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_stamps.sh" "${CMAKE_SOURCE_DIR}" ${programs}
      PARENT_SCOPE)
endfunction()
