#pragma once

#include <ATen/ThreadLocalState.h>
#include <c10/core/StreamGuard.h>

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>

#include "basics.h"
#include "tensor_tree.h"
#include "upload.h"

namespace trainlint {
namespace detail {

/// Copies a batch to the device on a stream of its own, for use on the `consumer` stream. Once it
/// returns, the batch's source may be overwritten.
template <typename Batch>
void upload_beside(Batch& batch, const c10::Stream& consumer, const c10::Stream& copier) {
  const torch::Device device = consumer.device();
  walk(batch, {[&](torch::Tensor& tensor) {
         if (!tensor.defined()) return;
         if (!device.is_cuda() || !tensor.is_cpu() || tensor.layout() != at::kStrided) {
           tensor = tensor.to(device, /*non_blocking=*/false, /*copy=*/true);
           return;
         }
         const c10::StreamGuard beside(copier);
         tensor = upload(tensor, device);
         tensor.record_stream(consumer);
       }});
  if (device.is_cuda()) copier.synchronize();
}

}  // namespace detail

/// Batches that a thread of its own prepares, pins and uploads ahead of their use, in order. Walk
/// it once, or call next(). What the source throws is thrown here, in place of that batch.
template <typename Batch>
class Prefetcher {
  static_assert(detail::Tree<Batch>::value,
                "a batch is a tensor, or an Example, vector, pair, tuple or optional of tensors");

 public:
  /// Takes a batch, and says whether more are wanted.
  using Sink = std::function<bool(Batch)>;

  class Iterator {
   public:
    explicit Iterator(Prefetcher* source) : source_(source) { ++*this; }
    Batch& operator*() const { return *batch_; }
    Batch* operator->() const { return batch_.get(); }
    Iterator& operator++() {
      batch_ = source_ != nullptr ? source_->take() : nullptr;
      return *this;
    }
    bool operator==(const Iterator& other) const { return batch_ == other.batch_; }
    bool operator!=(const Iterator& other) const { return batch_ != other.batch_; }

   private:
    Prefetcher* source_;
    std::shared_ptr<Batch> batch_;
  };

  Prefetcher(std::function<void(const Sink&)> produce, const torch::Device& device, size_t depth) {
    TORCH_CHECK(depth > 0, "trainlint: prefetch needs a depth of at least 1");
    const c10::Stream consumer = detail::current_stream(detail::indexed(device));
    const c10::Stream copier = device.is_cuda()
                                   ? c10::impl::VirtualGuardImpl(at::kCUDA).getStreamFromGlobalPool(
                                         consumer.device(), /*isHighPriority=*/true)
                                   : consumer;
    thread_ = std::thread([queue = queue_.get(), produce = std::move(produce), consumer, copier,
                           depth, modes = at::ThreadLocalState()] {
      std::exception_ptr error;
      try {
        const at::ThreadLocalStateGuard callers_modes(modes);
        const c10::StreamGuard callers_stream(consumer);
        produce([&](Batch batch) {
          detail::upload_beside(batch, consumer, copier);
          return queue->put(std::move(batch), depth);
        });
      } catch (...) {
        error = std::current_exception();
      }
      queue->close(error);
    });
  }
  Prefetcher(Prefetcher&&) noexcept = default;
  Prefetcher& operator=(Prefetcher&&) = delete;
  ~Prefetcher() {
    if (!thread_.joinable()) return;
    queue_->close(nullptr);
    thread_.join();
  }

  Iterator begin() { return Iterator(this); }
  Iterator end() { return Iterator(nullptr); }

  Batch next() {
    const std::shared_ptr<Batch> batch = take();
    TORCH_CHECK(batch, "trainlint: the prefetcher has no batch left");
    return std::move(*batch);
  }

 private:
  struct Queue {
    bool put(Batch batch, size_t depth) {
      std::unique_lock<std::mutex> lock(mutex);
      batches.push_back(std::make_shared<Batch>(std::move(batch)));
      changed.notify_all();
      changed.wait(lock, [&] { return is_closed || batches.size() < depth; });
      return !is_closed;
    }
    void close(const std::exception_ptr& cause) {
      const std::lock_guard<std::mutex> lock(mutex);
      is_closed = true;
      error = cause;
      changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::shared_ptr<Batch>> batches;
    std::exception_ptr error;
    bool is_closed = false;
  };

  /// Null after the last batch.
  std::shared_ptr<Batch> take() {
    std::unique_lock<std::mutex> lock(queue_->mutex);
    queue_->changed.wait(lock, [&] { return queue_->is_closed || !queue_->batches.empty(); });
    if (queue_->batches.empty()) {
      if (queue_->error) std::rethrow_exception(std::exchange(queue_->error, nullptr));
      return nullptr;
    }
    std::shared_ptr<Batch> batch = std::move(queue_->batches.front());
    queue_->batches.pop_front();
    queue_->changed.notify_all();
    return batch;
  }

  std::unique_ptr<Queue> queue_ = std::make_unique<Queue>();
  std::thread thread_;
};

/// One pass over a data loader or another range, which must outlive the result.
template <typename Range,
          typename Batch = std::decay_t<decltype(*std::begin(std::declval<Range&>()))>>
Prefetcher<Batch> prefetch(Range& range, const torch::Device& device, size_t depth = 2) {
  const auto produce = [&range](const typename Prefetcher<Batch>::Sink& sink) {
    for (auto&& batch : range) {
      if (!sink(batch)) return;
    }
  };
  return Prefetcher<Batch>(produce, device, depth);
}

/// The results of calling `make_batch` again and again.
template <typename MakeBatch, typename Batch = std::decay_t<decltype(std::declval<MakeBatch&>()())>>
Prefetcher<Batch> prefetch_calls(MakeBatch make_batch, const torch::Device& device,
                                 size_t depth = 2) {
  auto produce = [make_batch](const typename Prefetcher<Batch>::Sink& sink) mutable {
    while (sink(make_batch())) {
    }
  };
  return Prefetcher<Batch>(std::move(produce), device, depth);
}

}  // namespace trainlint
