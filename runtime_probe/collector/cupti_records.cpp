#include "runtime_probe/collector/cupti_records.h"

#include <cupti.h>

#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime_probe/trace/kinds.h"

namespace trainlint::probe {
namespace {

using protocol::Record;

template <typename Activity>
Record common_fields(const Activity& activity, GpuKind kind, uint64_t size) {
  return {.type = protocol::RecordType::kGpu,
          .kind = static_cast<uint8_t>(kind),
          .device = static_cast<uint8_t>(activity.deviceId),
          .lane = activity.streamId,
          .correlation = activity.correlationId,
          .begin = activity.start,
          .end = activity.end,
          .size = size};
}

/// Names run to a kilobyte, and CUPTI keeps one copy of each.
uint32_t name_number(const char* name, TraceSink& sink) {
  struct Cache {
    std::mutex mutex;
    std::unordered_map<const char*, std::pair<std::string, uint32_t>> entries;
  };
  static auto* const cache = new Cache;  // Never destroyed: records also arrive at exit.
  if (name == nullptr) {
    return 0;
  }
  const std::scoped_lock lock(cache->mutex);
  auto& [text, number] = cache->entries[name];
  if (text != name) {
    text = name;
    number = sink.name(text);
  }
  return number;
}

// Later versions of these records only add fields, so the old types fit every CUPTI.
Record from_kernel(const CUpti_ActivityKernel4& kernel, TraceSink& sink) {
  const int64_t threads = int64_t{kernel.gridX} * kernel.gridY * kernel.gridZ * kernel.blockX *
                          kernel.blockY * kernel.blockZ;
  Record record = common_fields(kernel, GpuKind::kKernel, threads);
  record.name = name_number(kernel.name, sink);
  return record;
}

Record from_copy(const CUpti_ActivityMemcpy& copy) {
  GpuKind kind = GpuKind::kDeviceCopy;
  if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD) {
    kind = GpuKind::kUpload;
  } else if (copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH) {
    kind = GpuKind::kDownload;
  }
  Record record = common_fields(copy, kind, copy.bytes);
  record.pageable = static_cast<uint8_t>(copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                                         copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE);
  return record;
}

Record from_peer_copy(const CUpti_ActivityMemcpyPtoP& copy) {
  return common_fields(copy, GpuKind::kDeviceCopy, copy.bytes);
}

Record from_fill(const CUpti_ActivityMemset& fill) {
  return common_fields(fill, GpuKind::kFill, fill.bytes);
}

}  // namespace

void deliver_activities(std::span<uint8_t> buffer, TraceSink& sink) {
  std::vector<Record> records;
  CUpti_Activity* activity = nullptr;
  while (cuptiActivityGetNextRecord(buffer.data(), buffer.size(), &activity) == CUPTI_SUCCESS) {
    Record record;
    if (activity->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      record = from_kernel(*reinterpret_cast<CUpti_ActivityKernel4*>(activity), sink);
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      record = from_copy(*reinterpret_cast<CUpti_ActivityMemcpy*>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
      record = from_peer_copy(*reinterpret_cast<CUpti_ActivityMemcpyPtoP*>(activity));
    } else if (activity->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      record = from_fill(*reinterpret_cast<CUpti_ActivityMemset*>(activity));
    }
    if (record.begin != 0 && record.end >= record.begin) {
      records.push_back(record);
    }
  }
  // All at once: the launching threads want the same lock.
  sink.append(records);
}

}  // namespace trainlint::probe
