add_library(trainlint_pipeline STATIC
  check_units.cpp file_status.cpp lint.cpp rule_policy.cpp suppression.cpp unknown_functions.cpp)
target_link_libraries(trainlint_pipeline PUBLIC trainlint_driver trainlint_report)
