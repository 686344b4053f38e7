add_library(trainlint_rules STATIC
  catalogue.cpp
  check.cpp
  reporter.cpp
  conv_not_channels_last.cpp
  fp32_cast_in_autocast.cpp
  missing_autocast.cpp
  sync_in_step.cpp
  unsynced_timer.cpp)
target_link_libraries(trainlint_rules PUBLIC trainlint_analysis)
