# Builds alone, on a GPU host with neither LLVM nor LibTorch, or as part of trainlint.
cmake_minimum_required(VERSION 3.20)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  file(STRINGS ../CMakeLists.txt project_line REGEX "^project\\(trainlint VERSION")
  string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${project_line}")
  project(trainlint_probe VERSION ${version} LANGUAGES CXX)
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

include(GNUInstallDirs)
include(${CMAKE_CURRENT_SOURCE_DIR}/../cmake/RuleList.cmake)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(Threads REQUIRED)
# CLI11 is only headers, so a copy of them will do on a host without its package.
find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp
  HINTS ${CMAKE_CURRENT_SOURCE_DIR}/third_party ENV CLI11_INCLUDE_DIR
  DOC "The folder that holds CLI/CLI.hpp")
if(NOT EXISTS ${CLI11_INCLUDE_DIR}/CLI/CLI.hpp)
  message(FATAL_ERROR "CLI11 2.1 or later was not found. Install libcli11-dev (Debian) or cli11 "
    "(conda-forge), or set CLI11_INCLUDE_DIR to a folder that holds CLI/CLI.hpp.")
endif()

add_library(probe_base INTERFACE)
target_compile_features(probe_base INTERFACE cxx_std_20)
get_filename_component(repository_root ${CMAKE_CURRENT_SOURCE_DIR} DIRECTORY)
target_include_directories(probe_base INTERFACE ${repository_root})

# Traces, verdicts and reports: what trainlint shares with trainlint-probe.
add_library(probe_verdicts STATIC
  analysis/analysis.cpp
  analysis/breakdown.cpp
  analysis/comparison.cpp
  analysis/estimates.cpp
  analysis/kernels.cpp
  analysis/memory.cpp
  analysis/overhead.cpp
  analysis/parts.cpp
  analysis/profile.cpp
  analysis/replay.cpp
  analysis/run.cpp
  analysis/step_time.cpp
  analysis/summary.cpp
  analysis/waits.cpp
  assessment/assessment.cpp
  assessment/next_steps.cpp
  assessment/wait_account.cpp
  files.cpp
  report/diff.cpp
  report/html.cpp
  report/json.cpp
  report/perfetto.cpp
  report/tables.cpp
  report/text.cpp
  report/timeline.cpp
  report/wording.cpp
  symbol_names.cpp
  text.cpp
  trace/trace_file.cpp
  verdicts/case.cpp
  verdicts/findings.cpp
  verdicts/intervals.cpp
  verdicts/model_call.cpp
  verdicts/rules/blocking_transfer.cpp
  verdicts/rules/conv_not_channels_last.cpp
  verdicts/rules/cpu_tensor_then_move.cpp
  verdicts/rules/elementwise_host_access.cpp
  verdicts/rules/empty_cache_in_step.cpp
  verdicts/rules/fp32_cast_in_autocast.cpp
  verdicts/rules/hand_written_attention.cpp
  verdicts/rules/kept_graphs.cpp
  verdicts/rules/loader_no_workers.cpp
  verdicts/rules/missing_autocast.cpp
  verdicts/rules/missing_cuda_graph.cpp
  verdicts/rules/per_parameter_loop.cpp
  verdicts/rules/redundant_sync.cpp
  verdicts/rules/rules.cpp
  verdicts/rules/sync_in_step.cpp
  verdicts/rules/tf32_disabled.cpp
  verdicts/rules/unfused_optimizer.cpp
  verdicts/rules/unsynced_timer.cpp
  verdicts/run_findings.cpp
  verdicts/source_map.cpp
  verdicts/uploads.cpp
  verdicts/waiting.cpp)
target_link_libraries(probe_verdicts PUBLIC probe_base fmt::fmt
  PRIVATE nlohmann_json::nlohmann_json trainlint_rule_list)

# The launcher looks for the collector by these paths, relative to itself.
set(collector_build_folder ${PROJECT_BINARY_DIR}/lib/trainlint)
set(collector_install_folder ${CMAKE_INSTALL_LIBDIR}/trainlint)
file(RELATIVE_PATH built_collector ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${collector_build_folder})
file(RELATIVE_PATH installed_collector
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/trainlint)

add_library(probe_launcher STATIC
  cli/arguments.cpp
  cli/command_line.cpp
  cli/help.cpp
  launcher/assemble.cpp
  launcher/child.cpp
  launcher/diagnosis.cpp
  launcher/power_meter.cpp
  launcher/quiet_run.cpp
  launcher/raw_log.cpp
  launcher/record.cpp
  launcher/requirements.cpp
  launcher/spool.cpp
  launcher/symbolizer.cpp
  launcher/terminal.cpp)
target_compile_definitions(probe_launcher PRIVATE
  TRAINLINT_PROBE_VERSION="${PROJECT_VERSION}"
  TRAINLINT_BUILT_COLLECTOR="${built_collector}"
  TRAINLINT_INSTALLED_COLLECTOR="${installed_collector}")
target_include_directories(probe_launcher SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_libraries(probe_launcher PUBLIC probe_verdicts Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE probe_collector_core)

add_executable(trainlint-probe cli/main.cpp)
target_link_libraries(trainlint-probe PRIVATE probe_launcher)
install(TARGETS trainlint-probe)

add_subdirectory(collector)
