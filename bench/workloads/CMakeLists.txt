# One folder and one worker for each family. A family's workloads form an OBJECT library, which its
# worker and the tests both link: from a static one the linker would drop their registrations.
add_subdirectory(caption)
add_subdirectory(collective)
add_subdirectory(cosmos)
add_subdirectory(dataframe)
add_subdirectory(diffusion) # No family: what SDXL, Wan and Cosmos share.
add_subdirectory(finetune)
add_subdirectory(gemm)
add_subdirectory(linalg)
add_subdirectory(llm)
add_subdirectory(memory)
add_subdirectory(sdxl)
add_subdirectory(storage)
add_subdirectory(telemetry)
add_subdirectory(wan)
