// Precompiled for files that use LibTorch.
#pragma once

#include <ATen/autocast_mode.h>
#include <torch/script.h>
#include <torch/torch.h>

#include "standard_prefix.h"
