find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Threads REQUIRED)
find_path(CLANG_RESOURCE_DIR include/stddef.h
  PATHS ${LLVM_LIBRARY_DIRS}/clang/${LLVM_VERSION_MAJOR} NO_DEFAULT_PATH REQUIRED)

# The three TRAINLINT_CLANG_ paths are for run time, and start from the prefix if they are relative.
if(TRAINLINT_PORTABLE)
  include(cmake/packaging/StaticLibraries.cmake)
  set(TRAINLINT_CLANG_LIBRARY libexec/trainlint/trainlint-worker)
  # Only its place counts: Clang looks beside it for a GCC before it tries the system's.
  set(TRAINLINT_CLANG_PROGRAM share/trainlint/clang/bin/clang++)
  set(TRAINLINT_CLANG_RESOURCE_DIR share/trainlint/clang)
else()
  find_package(fmt REQUIRED)
  find_library(CLANG_CPP_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
    PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH REQUIRED)
  set(LLVM_LIBRARY LLVM)
  set(TRAINLINT_CLANG_LIBRARY ${CLANG_CPP_LIBRARY})
  set(TRAINLINT_CLANG_PROGRAM ${LLVM_TOOLS_BINARY_DIR}/clang++)
  set(TRAINLINT_CLANG_RESOURCE_DIR ${CLANG_RESOURCE_DIR})
endif()

# What every analyzer library is compiled with.
add_library(trainlint_base INTERFACE)
target_include_directories(trainlint_base INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(trainlint_base SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(trainlint_base INTERFACE ${LLVM_LIBRARY} fmt::fmt)

# For the few targets that include Clang's headers.
add_library(trainlint_clang INTERFACE)
target_link_libraries(trainlint_clang INTERFACE ${CLANG_CPP_LIBRARY} trainlint_base)
