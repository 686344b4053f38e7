add_library(trainlint_driver STATIC
  dependencies.cpp library_arguments.cpp parser.cpp precompiled_headers.cpp run_job.cpp)
target_link_libraries(trainlint_driver PUBLIC trainlint_project trainlint_ir)
set_source_files_properties(precompiled_headers.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAINLINT_CLANG_LIBRARY="${TRAINLINT_CLANG_LIBRARY}")

add_executable(trainlint-worker
  worker/compile.cpp worker/error_watcher.cpp worker/file_system.cpp worker/macro_watcher.cpp
  worker/main.cpp worker/project_files.cpp worker/source_watcher.cpp worker/toolchain.cpp
  worker/watch.cpp)
target_link_libraries(trainlint-worker PRIVATE trainlint_driver trainlint_frontend trainlint_clang)
set_source_files_properties(worker/toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
  "TRAINLINT_CLANG_PROGRAM=\"${TRAINLINT_CLANG_PROGRAM}\";TRAINLINT_CLANG_RESOURCE_DIR=\"${TRAINLINT_CLANG_RESOURCE_DIR}\"")
set_target_properties(trainlint-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/trainlint)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/headers ${TRAINLINT_DATA_DIR}/headers SYMBOLIC)
