trainlint_unit_tests(optimize_tests
  SOURCES formats_test.cpp search_test.cpp trial_test.cpp value_check_test.cpp workspace_test.cpp
  LIBRARIES trainlint_optimize)
target_compile_definitions(optimize_tests PRIVATE COMPILER="${CMAKE_CXX_COMPILER}"
  TRACES_FOLDER="${PROJECT_SOURCE_DIR}/tests/probe/traces")
