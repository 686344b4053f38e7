#include "runtime_probe/collector/graph_nodes.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxNodes = 1'000'000;

const void* vtable_of(const void* node) { return *static_cast<const void* const*>(node); }

}  // namespace

void GraphNodes::set_enabled(bool enabled) {
  const std::scoped_lock lock(mutex_);
  enabled_ = enabled;
  nodes_.clear();
}

void GraphNodes::add(const void* node, uint32_t stack) {
  const std::scoped_lock lock(mutex_);
  if (nodes_.size() == kMaxNodes) {
    nodes_.clear();
  }
  nodes_[node] = {vtable_of(node), stack};
}

uint32_t GraphNodes::origin_of(const void* node) {
  const std::scoped_lock lock(mutex_);
  const auto entry = nodes_.find(node);
  return entry != nodes_.end() && entry->second.type == vtable_of(node) ? entry->second.stack : 0;
}

uint32_t& GraphNodes::running_origin() {
  static thread_local uint32_t origin = 0;
  return origin;
}

}  // namespace trainlint::probe
