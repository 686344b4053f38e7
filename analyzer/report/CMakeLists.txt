file(GLOB rule_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules/*.md)
add_custom_command(OUTPUT rule_pages.inc
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/docs/rules -DOUTPUT=rule_pages.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPages.cmake
  DEPENDS ${rule_pages} ${PROJECT_SOURCE_DIR}/cmake/EmbedPages.cmake
  VERBATIM)
set(remedies ${PROJECT_SOURCE_DIR}/rules/remedies/trainlint_remedies.h)
add_custom_command(OUTPUT remedies.inc
  COMMAND ${CMAKE_COMMAND} -DINPUT=${remedies} -DOUTPUT=remedies.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake
  DEPENDS ${remedies} ${PROJECT_SOURCE_DIR}/cmake/EmbedText.cmake
  VERBATIM)
# clang-tidy needs these made, but nothing compiled.
add_custom_target(generated-sources DEPENDS rule_pages.inc remedies.inc)

add_library(trainlint_report STATIC
  baseline.cpp causes.cpp file_changes.cpp fingerprint.cpp fix_ids.cpp github_format.cpp grouped_text.cpp
  groups.cpp importance.cpp include_lines.cpp json_format.cpp nolint.cpp remedies_copy.cpp report.cpp
  rule_pages.cpp sarif_format.cpp source_lines.cpp summary.cpp text_format.cpp why_format.cpp)
target_include_directories(trainlint_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(trainlint_report PUBLIC trainlint_project trainlint_rules)
add_dependencies(trainlint_report generated-sources)
