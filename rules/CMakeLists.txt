include(${PROJECT_SOURCE_DIR}/cmake/RuleList.cmake)

add_library(trainlint_rules STATIC
  catalogue.cpp check.cpp cpu_program.cpp merge.cpp reporter.cpp shape_notes.cpp
  fixes/editor.cpp fixes/editor_statements.cpp fixes/hazards.cpp fixes/shared_fixes.cpp
  fixes/source_text.cpp fixes/syntax.cpp fixes/waits.cpp
  fixes/aliasing.cpp fixes/attention.cpp fixes/graphed_call.cpp fixes/optimizer_type.cpp
  fixes/early_reads.cpp fixes/parameter_updates.cpp
  fixes/hoisting.cpp fixes/late_plan.cpp fixes/late_reads.cpp fixes/loader_workers.cpp
  fixes/loop_statements.cpp fixes/settings.cpp
  why/explain.cpp why/tensor_origins.cpp
  ${TRAINLINT_RULE_SOURCES})
target_link_libraries(trainlint_rules PUBLIC trainlint_analysis trainlint_support trainlint_rule_list)
