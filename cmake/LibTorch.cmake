# Finds the default LibTorch. Only its headers are used; trainlint never links it.

set(marker torch/csrc/api/include/torch/torch.h)
unset(TRAINLINT_LIBTORCH_INCLUDE)
if(TRAINLINT_LIBTORCH)
  find_path(TRAINLINT_LIBTORCH_INCLUDE ${marker} NO_CACHE REQUIRED NO_DEFAULT_PATH
    PATHS ${TRAINLINT_LIBTORCH} PATH_SUFFIXES include)
else()
  find_path(TRAINLINT_LIBTORCH_INCLUDE ${marker} NO_CACHE
    HINTS ${Torch_DIR}/../../.. $ENV{Torch_DIR}/../../.. $ENV{CONDA_PREFIX} PATH_SUFFIXES include)
endif()

file(REMOVE ${TRAINLINT_DATA_DIR}/libtorch)
if(TRAINLINT_LIBTORCH_INCLUDE)
  message(STATUS "Default LibTorch headers: ${TRAINLINT_LIBTORCH_INCLUDE}")
  file(CREATE_LINK ${TRAINLINT_LIBTORCH_INCLUDE} ${TRAINLINT_DATA_DIR}/libtorch SYMBOLIC)
else()
  message(WARNING "No LibTorch found: trainlint will have no default, and most tests will fail. "
    "Name one with -DTRAINLINT_LIBTORCH=DIR.")
endif()

set(TRAINLINT_LIBTORCH_LICENSE "" CACHE FILEPATH "LibTorch's licence, if it is not found")

# The licence files of a source tree, a pip wheel or a conda package.
function(libtorch_licences result)
  get_filename_component(prefix ${TRAINLINT_LIBTORCH_INCLUDE}/.. ABSOLUTE)
  file(GLOB folders ${prefix}/../torch-*.dist-info ${prefix}/../torch-*.dist-info/licenses)
  list(PREPEND folders ${prefix} ${prefix}/licenses)
  file(GLOB records ${prefix}/conda-meta/libtorch-*.json)
  foreach(record IN LISTS records)
    file(STRINGS ${record} line REGEX extracted_package_dir)
    if(line MATCHES [["extracted_package_dir": "([^"]*)"]])
      list(APPEND folders ${CMAKE_MATCH_1}/info/licenses)
    endif()
  endforeach()
  set(files ${TRAINLINT_LIBTORCH_LICENSE})
  foreach(folder IN LISTS folders)
    if(NOT files)
      file(GLOB files LIST_DIRECTORIES false ${folder}/LICENSE* ${folder}/NOTICE*)
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()
