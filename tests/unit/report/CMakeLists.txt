trainlint_unit_tests(report_tests SOURCES catalogue_test.cpp report_test.cpp LIBRARIES trainlint_report)
set_source_files_properties(catalogue_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINLINT_CHECKOUT="${PROJECT_SOURCE_DIR}")
