# Finds the rules by their files, rules/CATEGORY/RULE.cpp. It sets TRAINLINT_RULE_SOURCES, and gives
# users of the target trainlint_rule_list the header "rules/rule_list.h".
include_guard(GLOBAL)

set(rules_folder ${CMAKE_CURRENT_LIST_DIR}/../rules)
file(GLOB rule_sources CONFIGURE_DEPENDS RELATIVE ${rules_folder} ${rules_folder}/*/*.cpp)
list(FILTER rule_sources EXCLUDE REGEX "^(fixes|remedies|why)/")
set(TRAINLINT_RULE_SOURCES ${rule_sources} CACHE INTERNAL "")

set(rule_entries "")
foreach(source IN LISTS rule_sources)
  get_filename_component(record ${source} NAME_WE)
  get_filename_component(category ${source} DIRECTORY)
  string(REPLACE _ - name ${record})
  string(APPEND rule_entries " X(${record}, \"${name}\", \"${category}\")")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/rule-list/rules/rule_list.h
  CONTENT "#pragma once\n#define TRAINLINT_FOR_EACH_RULE(X)@rule_entries@\n" @ONLY)

add_library(trainlint_rule_list INTERFACE)
target_include_directories(trainlint_rule_list INTERFACE ${CMAKE_BINARY_DIR}/rule-list)
