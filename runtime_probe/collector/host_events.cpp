#include "runtime_probe/collector/host_events.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>

#include "runtime_probe/collector/host.h"

namespace trainlint::probe {
namespace {

using protocol::RecordType;

// A thread that spins on the clock must not fill the log.
constexpr int kMaxReadingsPerThread = 50'000;

constexpr std::array<std::string_view, 10> kClocks = {"_ZNSt6chrono3_V212steady_clock3nowEv",
                                                      "_ZNSt6chrono3_V212system_clock3nowEv",
                                                      "_ZNSt3__16chrono12steady_clock3nowEv",
                                                      "_ZNSt3__16chrono12system_clock3nowEv",
                                                      "clock",
                                                      "clock_gettime",
                                                      "gettimeofday",
                                                      "timespec_get",
                                                      "omp_get_wtime",
                                                      "MPI_Wtime"};

constexpr std::array<std::string_view, 6> kLibTorchPrefixes = {
    "_ZN2at4_ops", "_ZNK2at6Tensor", "_ZN2at5print", "_ZN2atls", "_ZN5torch", "_ZNK5torch"};

}  // namespace

bool is_clock_symbol(std::string_view symbol) {
  return std::ranges::find(kClocks, symbol) != kClocks.end();
}

bool is_libtorch_symbol(std::string_view symbol) {
  return std::ranges::any_of(kLibTorchPrefixes,
                             [&](std::string_view prefix) { return symbol.starts_with(prefix); });
}

uint64_t hash_of_current_stack() {
  CallStack stack;
  const std::span addresses = stack.addresses();
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(addresses.data()), addresses.size_bytes()});
}

void HostEvents::find_user_modules() {
  modules_ = user_modules();
  for (const Module& module : modules_) {
    std::error_code ignored;
    log_.append({.type = RecordType::kModule,
                 .begin = module.begin,
                 .end = module.end,
                 .size = module.bias},
                std::filesystem::absolute(module.path, ignored).native());
  }
}

bool HostEvents::is_user_code(const void* address) const {
  return std::ranges::any_of(modules_,
                             [&](const Module& module) { return module.contains(address); });
}

void HostEvents::span(HostKind kind, uint64_t begin, uint32_t name, uint32_t stack) {
  log_.append({.type = RecordType::kHost,
               .kind = static_cast<uint8_t>(kind),
               .lane = thread_id(),
               .name = name,
               .stack = stack,
               .begin = begin,
               .end = now_ns()});
}

void HostEvents::clock_reading(const char* symbol) {
  static thread_local int readings = 0;
  if (readings == kMaxReadingsPerThread) {
    return;
  }
  const uint64_t begin = now_ns();
  CallStack stack;
  // A handler may read the clock, but the code that it interrupted may hold the log or the heap.
  if (stack.in_signal_handler()) {
    return;
  }
  if (++readings == kMaxReadingsPerThread) {
    problem("a thread read the clock " + std::to_string(readings) +
            " times, and its later readings are left out; record fewer steps to keep them all");
  }
  span(HostKind::kClock, begin, name(symbol), number_of(stack));
}

void HostEvents::library_call(const char* symbol) {
  const uint32_t stack = current_stack();
  const std::scoped_lock lock(noted_mutex_);
  if (stack != 0 && stacks_with_callee_.insert(stack).second) {
    log_.append({.type = RecordType::kCallee, .name = name(symbol), .stack = stack});
  }
}

void HostEvents::node_made(const void* node) {
  // A backward pass that builds a graph of its own passes its origin on.
  const uint32_t stack = current_origin() != 0 ? current_origin() : current_stack();
  nodes_.add(node, stack);
  const std::scoped_lock lock(noted_mutex_);
  if (stack != 0 && stacks_with_node_.insert(stack).second) {
    log_.append({.type = RecordType::kNode, .stack = stack});
  }
}

uint32_t HostEvents::current_stack() {
  CallStack stack;
  return number_of(stack);
}

uint32_t HostEvents::number_of(CallStack& stack) {
  const std::span all = stack.addresses();
  const auto foreign =
      std::ranges::remove_if(all, [&](const void* address) { return !is_user_code(address); });
  return log_.stack(all.first(all.size() - foreign.size()));
}

void HostEvents::fact(std::string_view key, std::string_view value) {
  if (!value.empty()) {
    log_.append({.type = RecordType::kFact}, std::string(key).append("=").append(value));
  }
}

void HostEvents::problem(std::string_view message) {
  log_.append({.type = RecordType::kProblem}, message);
}

}  // namespace trainlint::probe
