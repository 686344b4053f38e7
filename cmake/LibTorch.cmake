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
