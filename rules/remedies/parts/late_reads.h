#pragma once

#include <algorithm>
#include <deque>
#include <exception>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "basics.h"

namespace trainlint {

/// Lets host code use values from the GPU once they have arrived, while the next step is queued:
///     reads.later([&, loss = reads.fetch(loss)] { losses.push_back(loss.item<float>()); });
class LateReads {
 public:
  LateReads() = default;
  ~LateReads() {
    try {
      finish();
    } catch (const std::exception& error) {
      TORCH_WARN(error.what());
    }
  }
  LateReads(const LateReads&) = delete;
  LateReads& operator=(const LateReads&) = delete;

  /// Starts a copy to the host. Read it only inside later(), or after finish().
  torch::Tensor fetch(const torch::Tensor& value) {
    if (value.is_cuda()) {
      const c10::Stream stream = detail::current_stream(value.device());
      if (std::find(streams_.begin(), streams_.end(), stream) == streams_.end()) {
        streams_.push_back(stream);
      }
    }
    return value.detach().to(at::kCPU, /*non_blocking=*/value.is_cuda(), /*copy=*/true);
  }

  /// Runs `use` within a later call, on this thread and in order, when all fetches so far are done.
  void later(std::function<void()> use) {
    constexpr size_t kMostPending = 8;
    Pending next{{}, std::move(use)};
    for (const c10::Stream& stream : streams_) {
      next.copies.emplace_back(stream.device_type());
      next.copies.back().record(stream);
    }
    while (!pending_.empty()) {
      const std::vector<c10::Event>& copies = pending_.front().copies;
      if (std::all_of(copies.begin(), copies.end(), std::mem_fn(&c10::Event::query))) {
        run_oldest();
      } else if (pending_.size() < kMostPending) {
        break;
      } else {
        std::this_thread::yield();
      }
    }
    pending_.push_back(std::move(next));
  }

  /// Waits for the GPU, and runs all that is left. So does the destructor.
  void finish() {
    for (const c10::Stream& stream : streams_) stream.synchronize();
    while (!pending_.empty()) run_oldest();
  }

 private:
  struct Pending {
    std::vector<c10::Event> copies;
    std::function<void()> use;
  };

  void run_oldest() {
    const std::function<void()> use = std::move(pending_.front().use);
    pending_.pop_front();
    use();
  }

  std::vector<c10::Stream> streams_;
  std::deque<Pending> pending_;
};

}  // namespace trainlint
