# CTest reads this file only from the folder that it starts in, so the source root needs one too.
get_filename_component(built build/CTestCustom.cmake ABSOLUTE)
include("${built}" OPTIONAL)
