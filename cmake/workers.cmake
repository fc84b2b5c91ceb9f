include(package/stamps)

# perflane_add_worker(NAME SOURCES file... [LIBRARIES target...] [DIRECTORY dir])
#
# Builds the worker program perflane-NAME from the workloads that SOURCES register. It is installed,
# unless it has a DIRECTORY of its own.
function(perflane_add_worker name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "DIRECTORY" "SOURCES;LIBRARIES")
  add_executable(perflane-${name} ${arg_SOURCES})
  target_link_libraries(perflane-${name} PRIVATE perflane::worker_main ${arg_LIBRARIES})
  perflane_apply_settings(perflane-${name})
  if(arg_DIRECTORY)
    set_target_properties(perflane-${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "$<1:${arg_DIRECTORY}>")
  else()
    perflane_place_program(perflane-${name} libexec/perflane)
    _perflane_stamp_program(perflane-${name})
    file(REMOVE "${PERFLANE_WORKER_DIR}/perflane-${name}.unbuilt.json")
  endif()
endfunction()

# perflane_declare_unbuilt(FAMILY WORKLOADS name... NEEDS text [LIBRARY name])
#
# Tells the runner of workloads that this build left out, so that their configs skip and name what
# to install instead of failing as unknown. Call it after perflane_add_worker for that family.
# LIBRARY is the one that is missing: cuda, which is the default, cudnn or nccl.
function(perflane_declare_unbuilt family)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS;LIBRARY" "WORKLOADS")
  if(NOT arg_LIBRARY)
    set(arg_LIBRARY cuda)
  endif()
  list(JOIN arg_WORKLOADS "\", \"" names)
  file(WRITE "${PERFLANE_WORKER_DIR}/perflane-${family}.unbuilt.json"
       "{\"family\": \"${family}\", \"workloads\": [\"${names}\"], \"needs\": \"${arg_NEEDS}\", "
       "\"library\": \"${arg_LIBRARY}\"}\n")
  install(FILES "${PERFLANE_WORKER_DIR}/perflane-${family}.unbuilt.json" DESTINATION libexec/perflane)
  if(NOT TARGET perflane-${family})
    file(REMOVE "${PERFLANE_WORKER_DIR}/perflane-${family}")
  endif()
  message(STATUS "Leaving out ${arg_WORKLOADS}: needs ${arg_NEEDS}")
endfunction()

# Leaves a file beside the workers for each library that was switched off. Under a lane guard, a
# workload may be missing only for that reason.
function(perflane_mark_switched_off)
  foreach(library IN ITEMS cuda cudnn nccl)
    string(TOUPPER "PERFLANE_${library}" switch)
    set(mark "${PERFLANE_WORKER_DIR}/${library}.off")
    if(${switch} AND PERFLANE_CUDA)
      file(REMOVE "${mark}")
    else()
      file(WRITE "${mark}" "")
      install(FILES "${mark}" DESTINATION libexec/perflane)
    endif()
  endforeach()
endfunction()
