trainlint_unit_tests(analysis_tests
  SOURCES join_test.cpp operator_table_test.cpp resolver_test.cpp serialize_test.cpp store_test.cpp
    tables_test.cpp tokens_test.cpp
  LIBRARIES trainlint_analysis trainlint_frontend)
set_source_files_properties(operator_table_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINLINT_LIBTORCH_INCLUDE="${TRAINLINT_LIBTORCH_INCLUDE}")
