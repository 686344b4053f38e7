cmake_minimum_required(VERSION 3.20)
project(trainlint VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(fmt REQUIRED)
find_library(CLANG_CPP_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)

# What every analyzer library is compiled with.
add_library(trainlint_base INTERFACE)
target_include_directories(trainlint_base INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(trainlint_base SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(trainlint_base INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers)
target_link_libraries(trainlint_base INTERFACE LLVM fmt::fmt)

add_subdirectory(analyzer/ir)
