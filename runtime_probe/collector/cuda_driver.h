#pragma once

#include <string>
#include <vector>

// The CUDA driver that the program has loaded. Nothing here initializes it or creates a context.
namespace trainlint::probe::cuda_driver {

/// The devices on which the program has a context.
std::vector<int> active_devices();
std::string device_name(int device);
/// In hex digits.
std::string device_uuid(int device);
void synchronize(int device);

}  // namespace trainlint::probe::cuda_driver
