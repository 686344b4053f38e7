// What nvcc provides without an #include, so that a .cu file parses as C++.
#pragma once

#include <cuda_runtime.h>

#include <cmath>

#ifndef __launch_bounds__
#define __launch_bounds__(...)
#endif

extern "C" {
extern const uint3 threadIdx;
extern const uint3 blockIdx;
extern const dim3 blockDim;
extern const dim3 gridDim;
extern const int warpSize;
}

void __syncthreads();
void __syncwarp(unsigned mask = ~0U);
template <typename T, typename U>
T atomicAdd(T* address, U value);
template <typename T, typename U>
T atomicMax(T* address, U value);
template <typename T, typename U>
T atomicMin(T* address, U value);
template <typename T>
T __ldg(const T* address);
template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32);
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask, int width = 32);
template <typename T, typename U>
decltype(T() + U()) min(T first, U second);
template <typename T, typename U>
decltype(T() + U()) max(T first, U second);
float rsqrtf(float value);
