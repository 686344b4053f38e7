#pragma once

#include <cstdint>
#include <optional>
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

/// Whether LibTorch's stream on this thread is being captured into a graph, however that began.
bool is_capturing();
/// Queues a time stamp on that stream; null on a thread that has not used CUDA.
void* record_event();
/// In nanoseconds. Waits until the GPU has come to both.
std::optional<uint64_t> time_between(void* first_event, void* second_event);

}  // namespace trainlint::probe::cuda_driver
