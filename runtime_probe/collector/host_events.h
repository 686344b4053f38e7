#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime_probe/collector/call_stack.h"
#include "runtime_probe/collector/event_log.h"
#include "runtime_probe/collector/gpu_tracer.h"
#include "runtime_probe/collector/graph_nodes.h"
#include "runtime_probe/collector/modules.h"
#include "runtime_probe/trace/kinds.h"

namespace trainlint::probe {

/// Writes what happens on the host to a log, with stacks cut down to the user's code.
class HostEvents final : public TraceSink {
 public:
  explicit HostEvents(EventLog& log) : log_(log) {}

  /// Call once, before any thread asks for a stack.
  void find_user_modules();
  [[nodiscard]] const std::vector<Module>& modules() const { return modules_; }
  [[nodiscard]] bool is_user_code(const void* address) const;

  /// Records something that this thread began at `begin` and has just finished.
  void span(HostKind kind, uint64_t begin, uint32_t name, uint32_t stack);
  void clock_reading(const char* symbol);
  /// Notes, once for each stack, that the user's code called `symbol`.
  void library_call(const char* symbol);
  void node_made(const void* node);
  GraphNodes& nodes() { return nodes_; }

  void append(std::span<const protocol::Record> records) override { log_.append_all(records); }
  uint32_t name(std::string_view text) override { return log_.name(text); }
  uint32_t current_stack() override;
  uint32_t current_origin() override { return GraphNodes::running_origin(); }
  void fact(std::string_view key, std::string_view value) override;
  void problem(std::string_view message) override;
  void flush() override { log_.flush(); }

 private:
  /// Cuts it down to the user's frames.
  uint32_t number_of(CallStack& stack);

  EventLog& log_;
  std::vector<Module> modules_;
  GraphNodes nodes_;
  std::mutex noted_mutex_;
  std::set<uint32_t> stacks_with_callee_;
  std::set<uint32_t> stacks_with_node_;
};

bool is_clock_symbol(std::string_view symbol);
bool is_libtorch_symbol(std::string_view symbol);

/// Tells call sites apart, at any depth.
uint64_t hash_of_current_stack();

}  // namespace trainlint::probe
