trainlint_unit_tests(analysis_tests
  SOURCES resolver_test.cpp serialize_test.cpp store_test.cpp tables_test.cpp tokens_test.cpp
  LIBRARIES trainlint_analysis trainlint_frontend)
