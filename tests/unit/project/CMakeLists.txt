trainlint_unit_tests(project_tests
  SOURCES configuration_test.cpp flags_test.cpp hidden_training_test.cpp plan_test.cpp
  LIBRARIES trainlint_project)
