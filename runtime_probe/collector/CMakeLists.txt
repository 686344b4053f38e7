# The parts that need no CUDA.
add_library(probe_collector_core STATIC
  call_stack.cpp
  cupti_loader.cpp
  event_log.cpp
  graph_nodes.cpp
  host_events.cpp
  import_watch.cpp
  line_watch.cpp
  modules.cpp
  step_finder.cpp
  step_marks.cpp
  stubs.cpp
  window.cpp)
set_target_properties(probe_collector_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(probe_collector_core PUBLIC probe_base Threads::Threads ${CMAKE_DL_LIBS})

# FindCUDAToolkit would insist on parts of the toolkit that the collector does not use.
option(TRAINLINT_FIND_CUPTI "Look for CUPTI, to build the probe's collector" ON)
set(TRAINLINT_SPARE_CUDA "" CACHE PATH "A prefix with the headers that the host's toolkit lacks")
if(TRAINLINT_FIND_CUPTI)
  find_program(NVCC_PROGRAM nvcc)
  if(NVCC_PROGRAM)
    file(REAL_PATH ${NVCC_PROGRAM} nvcc_path)
    get_filename_component(nvcc_root ${nvcc_path}/../.. ABSOLUTE)
  endif()
  set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH}
    ${nvcc_root} /usr/local/cuda /opt/cuda)
  find_library(CUPTI_LIBRARY NAMES cupti libcupti.so.13 libcupti.so.12 NAMES_PER_DIR
    HINTS ${roots} PATH_SUFFIXES lib64 lib extras/CUPTI/lib64)
  list(APPEND roots ${TRAINLINT_SPARE_CUDA})
  set(headers include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${roots} PATH_SUFFIXES ${headers})
  find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h HINTS ${roots} PATH_SUFFIXES ${headers})
  find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${roots} PATH_SUFFIXES ${headers})
endif()

add_library(trainlint-collector MODULE
  cuda_driver.cpp cuda_hooks.cpp model_hooks.cpp recorder.cpp stopwatch.cpp
  tensor_values.cpp training_hooks.cpp trial_hooks.cpp versions.cpp)
target_link_libraries(trainlint-collector PRIVATE probe_collector_core)
target_link_options(trainlint-collector PRIVATE LINKER:--no-undefined)
set(libraries trainlint-collector)
if(TRAINLINT_FIND_CUPTI AND NVTX_INCLUDE_DIR)
  target_sources(trainlint-collector PRIVATE nvtx_hooks.cpp)
  target_include_directories(trainlint-collector SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
else()
  message(STATUS "nvtx3/nvToolsExt.h was not found: traces will have no NVTX ranges.")
endif()

if(TRAINLINT_FIND_CUPTI AND CUPTI_INCLUDE_DIR AND CUDA_DRIVER_INCLUDE_DIR)
  message(STATUS "Found CUPTI's headers: ${CUPTI_INCLUDE_DIR}")
  if(CUPTI_LIBRARY AND NOT TRAINLINT_PORTABLE)
    get_filename_component(cupti_folder ${CUPTI_LIBRARY} DIRECTORY)
    set_source_files_properties(cupti_loader.cpp PROPERTIES
      COMPILE_DEFINITIONS TRAINLINT_BUILD_CUPTI_FOLDER="${cupti_folder}")
  endif()
  # Its calls of CUPTI stay undefined, and bind to the one that the collector has loaded by then.
  add_library(trainlint-cupti MODULE cuda_driver.cpp cupti_records.cpp cupti_tracer.cpp)
  target_link_libraries(trainlint-cupti PRIVATE probe_base Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(trainlint-cupti SYSTEM PRIVATE
    ${CUPTI_INCLUDE_DIR} ${CUDA_DRIVER_INCLUDE_DIR})
  list(APPEND libraries trainlint-cupti)
else()
  message(STATUS "CUPTI was not found: trainlint-probe will time steps and read traces, but not "
    "record them. To record, install the CUDA toolkit or set CUDAToolkit_ROOT.")
endif()

# With a C++ runtime of their own, they do not decide which libstdc++ the program gets.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ HAS_STATIC_LIBSTDCXX)
foreach(library ${libraries})
  target_link_options(${library} PRIVATE
    $<$<BOOL:${HAS_STATIC_LIBSTDCXX}>:-static-libstdc++>
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${collector_build_folder})
  add_dependencies(trainlint-probe ${library})
  install(TARGETS ${library} LIBRARY DESTINATION ${collector_install_folder})
endforeach()
