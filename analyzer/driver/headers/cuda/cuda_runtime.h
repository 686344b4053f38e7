// Stands in for the CUDA toolkit where there is none.
#pragma once

#include "cuda_runtime_api.h"
