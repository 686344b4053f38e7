add_library(trainlint_optimize STATIC
  binaries.cpp budget.cpp differences.cpp drafter.cpp formats.cpp machine.cpp merge.cpp optimize.cpp
  outlook.cpp progress.cpp search.cpp statements.cpp switches.cpp timings.cpp trial.cpp
  trial_bench.cpp value_check.cpp workspace.cpp)
target_link_libraries(trainlint_optimize PUBLIC trainlint_fix probe_launcher)
