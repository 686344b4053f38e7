find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_library(CLANG_CPP_LIBRARY NAMES clang-cpp libclang-cpp.so.22.1
  PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH REQUIRED)
find_path(CLANG_RESOURCE_DIR include/stddef.h
  PATHS ${LLVM_LIBRARY_DIRS}/clang/${LLVM_VERSION_MAJOR} NO_DEFAULT_PATH REQUIRED)

# These paths are for run time, and start from the prefix if they are relative.
set(TRAINLINT_CLANG_LIBRARY ${CLANG_CPP_LIBRARY})
set(TRAINLINT_CLANG_PROGRAM ${LLVM_TOOLS_BINARY_DIR}/clang++)
set(TRAINLINT_CLANG_RESOURCE_DIR ${CLANG_RESOURCE_DIR})

# What every analyzer library is compiled with.
add_library(trainlint_base INTERFACE)
target_include_directories(trainlint_base INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(trainlint_base SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(trainlint_base INTERFACE LLVM fmt::fmt)

# For the few targets that include Clang's headers.
add_library(trainlint_clang INTERFACE)
target_link_libraries(trainlint_clang INTERFACE ${CLANG_CPP_LIBRARY} trainlint_base)
