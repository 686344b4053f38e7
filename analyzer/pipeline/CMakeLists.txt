add_library(trainlint_pipeline STATIC
  check_units.cpp explanation.cpp file_status.cpp lint.cpp program_runner.cpp rule_policy.cpp
  suppression.cpp unknown_functions.cpp)
target_link_libraries(trainlint_pipeline PUBLIC trainlint_driver trainlint_report)
