perflane_add_test_program(src
  SOURCES
    config_test.cpp
    formats_test.cpp
    judge_test.cpp
    machine_test.cpp
    record_test.cpp
    seeding_test.cpp
    selection_test.cpp
    store_test.cpp
    support_test.cpp
    telemetry_test.cpp
  LIBRARIES test_helpers)
