perflane_add_test_program(src
  SOURCES
    cause_test.cpp
    config_test.cpp
    error_rates_test.cpp
    formats_test.cpp
    judge_test.cpp
    limits_test.cpp
    machine_test.cpp
    record_test.cpp
    seeding_test.cpp
    selection_test.cpp
    store_test.cpp
    support_test.cpp
    telemetry_test.cpp
  LIBRARIES test_helpers)
