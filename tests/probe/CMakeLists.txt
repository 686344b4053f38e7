find_package(nlohmann_json REQUIRED)

trainlint_unit_tests(probe_tests
  SOURCES
    analysis_test.cpp call_stack_test.cpp collector_test.cpp launcher_test.cpp recorded.cpp
    report_test.cpp sources_test.cpp step_time_test.cpp trace_test.cpp transfer_verdict_test.cpp verdict_test.cpp worth_test.cpp
  LIBRARIES probe_launcher probe_collector_core nlohmann_json::nlohmann_json)
target_sources(probe_tests PRIVATE cupti_loader_test.cpp)
target_compile_definitions(probe_tests PRIVATE TRACES_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/traces")

# A real trainer on the CPU shows the collector's hooks at work in the LibTorch at hand.
find_library(TORCH_CPU_LIBRARY torch_cpu HINTS ${TRAINLINT_LIBTORCH_INCLUDE}/../lib NO_CACHE)
find_library(C10_LIBRARY c10 HINTS ${TRAINLINT_LIBTORCH_INCLUDE}/../lib NO_CACHE)
set(trainer "")
if(TARGET trainlint-cupti AND NVTX_INCLUDE_DIR AND TORCH_CPU_LIBRARY AND C10_LIBRARY)
  # This name came with LibTorch 2.4. Clang cannot compile much older headers as C++20.
  file(STRINGS ${TRAINLINT_LIBTORCH_INCLUDE}/ATen/autocast_mode.h is_recent
    REGEX "set_autocast_enabled" LIMIT_COUNT 1)
endif()
if(is_recent)
  add_executable(probe_patterns ../gpu/programs/patterns.cpp)
  target_include_directories(probe_patterns SYSTEM PRIVATE ${NVTX_INCLUDE_DIR}
    ${TRAINLINT_LIBTORCH_INCLUDE} ${TRAINLINT_LIBTORCH_INCLUDE}/torch/csrc/api/include)
  target_compile_options(probe_patterns PRIVATE -O0 -g1)
  target_link_libraries(probe_patterns PRIVATE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY} ${CMAKE_DL_LIBS})
  # A conda LibTorch brings its own, newer libstdc++, which the linker does not see.
  target_link_options(probe_patterns PRIVATE LINKER:--allow-shlib-undefined)
  set_target_properties(probe_patterns PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(trainer $<TARGET_FILE:probe_patterns>)
endif()

add_test(NAME probe_commands COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/commands.py)
set_tests_properties(probe_commands PROPERTIES ENVIRONMENT
  "BUILD_FOLDER=${PROJECT_BINARY_DIR};TRAINER=${trainer};CMAKE=${CMAKE_COMMAND}")

add_test(NAME probe_gpu_recording COMMAND Python3::Interpreter
  ${PROJECT_SOURCE_DIR}/tests/gpu/test_recording.py --work ${PROJECT_BINARY_DIR}/tests/gpu)
set_tests_properties(probe_gpu_recording PROPERTIES SKIP_RETURN_CODE 77)
