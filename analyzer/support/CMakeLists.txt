add_library(trainlint_support STATIC
  archive.cpp files.cpp isolation.cpp json.cpp memory_file.cpp parallel.cpp paths.cpp spawn.cpp
  staged_file.cpp subprocess.cpp text.cpp uri.cpp)
target_link_libraries(trainlint_support PUBLIC trainlint_base Threads::Threads)

configure_file(version.h.in ${PROJECT_BINARY_DIR}/generated/analyzer/support/version.h)
target_include_directories(trainlint_support PUBLIC ${PROJECT_BINARY_DIR}/generated)
