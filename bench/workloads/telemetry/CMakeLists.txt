# The idle test is a worker of its own, without CUDA, since even a context raises a GPU's clock.
perflane_add_worker(idle SOURCES idle.cpp LIBRARIES perflane_bench)

if(PERFLANE_HAVE_CUDA)
  perflane_add_worker(telemetry SOURCES load.cpp LIBRARIES perflane_checked_gemm)
else()
  perflane_declare_unbuilt(telemetry WORKLOADS telemetry-load NEEDS "the CUDA Toolkit")
endif()
