// Receives the program's NVTX ranges. NVTX loads the library named by NVTX_INJECTION64_PATH and
// lets it fill in a table of functions; doing so here keeps CUPTI out until the window opens.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "runtime_probe/collector/host.h"
#include "runtime_probe/collector/recorder.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxOpenRanges = 4096;

struct OpenRange {
  uint64_t begin = 0;
  uint32_t name = 0;  ///< 0 for a range that opened outside the window.
};

struct SharedState {
  std::mutex mutex;
  std::set<std::string> registered;
  std::map<nvtxRangeId_t, OpenRange> started;
  nvtxRangeId_t last_id = 0;
};

SharedState& shared() {
  static auto* const state = new SharedState;
  return *state;
}

// Plain data, so that a range may end in a destructor that runs as its thread exits.
thread_local std::array<OpenRange, 64> pushed;
thread_local size_t depth = 0;

OpenRange open_range(const char* text) {
  Recorder* recorder = Recorder::active();
  if (recorder == nullptr || text == nullptr) {
    return {};
  }
  if (recorder->marks().on_range(text)) {
    recorder->start_step();
  }
  if (!recorder->is_tracing() || recorder->phase() == Phase::kPlain) {
    return {};
  }
  return {now_ns(), recorder->events().name(text)};
}

void close_range(const OpenRange& range) {
  Recorder* recorder = Recorder::active();
  if (recorder != nullptr && range.name != 0) {
    recorder->events().span(HostKind::kRange, range.begin, range.name, 0);
  }
}

const char* text_of(const nvtxEventAttributes_t* event) {
  if (event != nullptr && event->messageType == NVTX_MESSAGE_TYPE_ASCII) {
    return event->message.ascii;
  }
  if (event != nullptr && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) {
    return reinterpret_cast<const char*>(event->message.registered);
  }
  return nullptr;
}

int push(const char* text) {
  if (depth < pushed.size()) {
    pushed.at(depth) = open_range(text);
  }
  return static_cast<int>(depth++);
}

int pop() {
  if (depth == 0) {
    return -1;
  }
  if (--depth < pushed.size()) {
    close_range(pushed.at(depth));
  }
  return static_cast<int>(depth);
}

nvtxRangeId_t start(const char* text) {
  const OpenRange range = open_range(text);
  if (range.name == 0) {
    return 0;
  }
  SharedState& state = shared();
  const std::scoped_lock lock(state.mutex);
  if (state.started.size() < kMaxOpenRanges) {
    state.started[state.last_id + 1] = range;
  }
  return ++state.last_id;
}

void end(nvtxRangeId_t id) {
  if (id == 0 || Recorder::active() == nullptr) {
    return;
  }
  SharedState& state = shared();
  const std::scoped_lock lock(state.mutex);
  if (const auto entry = state.started.extract(id)) {
    close_range(entry.mapped());
  }
}

/// Libraries such as CUB and NCCL mark ranges too, always through domains.
const char* text_if_users(const nvtxEventAttributes_t* event, const void* caller) {
  Recorder* recorder = Recorder::active();
  const char* text = text_of(event);
  const bool wanted =
      recorder != nullptr && text != nullptr &&
      (recorder->marks().on_range(text) ||
       (recorder->phase() > Phase::kPlain && recorder->events().is_user_code(caller)));
  return wanted ? text : nullptr;
}

int push_in_domain(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  return push(text_if_users(event, __builtin_return_address(0)));
}

nvtxRangeId_t start_in_domain(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  return start(text_if_users(event, __builtin_return_address(0)));
}

/// The handle is the text itself.
const char* register_string(nvtxDomainHandle_t /*domain*/, const char* text) {
  if (text == nullptr || Recorder::active() == nullptr) {
    return nullptr;
  }
  SharedState& state = shared();
  const std::scoped_lock lock(state.mutex);
  return state.registered.emplace(text).first->c_str();
}

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) {
      size_ = 0;
    }
  }

  template <typename Function>
  void set(unsigned id, Function* function) const {
    if (id < size_ && table_[id] != nullptr) {
      *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
    }
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

[[gnu::visibility("default")]] int initialize_nvtx(NvtxGetExportTableFunc_t get_table) asm(
    "InitializeInjectionNvtx2");
int initialize_nvtx(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) {
    return 0;
  }
  using Event = const nvtxEventAttributes_t*;
  using Domain = nvtxDomainHandle_t;
  const FunctionTable core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push);
  core.set(NVTX_CBID_CORE_RangePushW, +[](const wchar_t*) { return push(nullptr); });
  core.set(NVTX_CBID_CORE_RangePushEx, +[](Event event) { return push(text_of(event)); });
  core.set(NVTX_CBID_CORE_RangePop, pop);
  core.set(NVTX_CBID_CORE_RangeStartA, start);
  core.set(NVTX_CBID_CORE_RangeStartEx, +[](Event event) { return start(text_of(event)); });
  core.set(NVTX_CBID_CORE_RangeEnd, end);
  const FunctionTable domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, +[](Domain) { return pop(); });
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in_domain);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, +[](Domain, nvtxRangeId_t id) { end(id); });
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
  return 1;
}

}  // namespace trainlint::probe
