perflane_add_worker(slowable SOURCES slowable.cu LIBRARIES perflane::cuda_fixtures
                    DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
