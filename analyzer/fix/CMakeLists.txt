add_library(trainlint_fix STATIC
  apply_fixes.cpp build_safety.cpp cautions.cpp checker.cpp choice.cpp draft.cpp edited_files.cpp
  fixer.cpp projects.cpp unified_diff.cpp)
target_link_libraries(trainlint_fix PUBLIC trainlint_pipeline)
