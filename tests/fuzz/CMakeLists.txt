if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# The readers are compiled again here, with sanitizers.
set(readers
  ir/serialize ir/validate project/build_scripts project/compile_flags project/configuration
  project/file_summary project/lexer project/path_patterns project/yaml report/baseline
  report/nolint report/text_format support/json support/text)
list(TRANSFORM readers REPLACE .+ ${PROJECT_SOURCE_DIR}/analyzer/\\0.cpp)
add_library(sanitized_readers OBJECT EXCLUDE_FROM_ALL ${readers})
set_target_properties(sanitized_readers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(sanitized_readers PUBLIC ${sanitizers} -O1 -g1)
target_link_options(sanitized_readers PUBLIC ${sanitizers})
target_link_libraries(sanitized_readers PUBLIC trainlint_report trainlint_ir)

add_executable(readers_fuzzer EXCLUDE_FROM_ALL readers_fuzzer.cc)
target_link_libraries(readers_fuzzer PRIVATE sanitized_readers)
set_target_properties(readers_fuzzer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
