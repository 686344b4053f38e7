find_package(GTest)
find_package(Python3 COMPONENTS Interpreter)
find_program(LIT_PROGRAM lit HINTS ${LLVM_TOOLS_BINARY_DIR})
find_program(FILECHECK_PROGRAM FileCheck
  HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
if(NOT (GTest_FOUND AND Python3_FOUND AND LIT_PROGRAM AND FILECHECK_PROGRAM))
  message(WARNING "The tests are left out: they need GoogleTest, Python, lit and FileCheck.")
  return()
endif()
include(GoogleTest)

# trainlint_unit_tests(NAME SOURCES file... LIBRARIES target...)
function(trainlint_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main GTest::gmock)
  # Tests gain nothing from optimization, which would double their time to compile.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST)
endfunction()

file(GLOB unit_folders CONFIGURE_DEPENDS unit/*/CMakeLists.txt probe/CMakeLists.txt)
foreach(file IN LISTS unit_folders)
  get_filename_component(folder ${file} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(fuzz)

# Scripts build these, each against a LibTorch of its own. The target gives clang-tidy their flags.
file(GLOB libtorch_programs CONFIGURE_DEPENDS gpu/costs/*.cpp remedies/remedies_test.cpp)
add_library(libtorch_programs OBJECT EXCLUDE_FROM_ALL ${libtorch_programs})
target_include_directories(libtorch_programs PRIVATE ${PROJECT_SOURCE_DIR}/rules/remedies)
target_include_directories(libtorch_programs SYSTEM PRIVATE
  ${TRAINLINT_LIBTORCH_INCLUDE} ${TRAINLINT_LIBTORCH_INCLUDE}/torch/csrc/api/include)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${LIT_PROGRAM} -sv ${CMAKE_CURRENT_BINARY_DIR})
