// Prints the fields and constants that the tracer uses, as this CUPTI has them.
#include <cupti.h>

#include <cstddef>
#include <cstdio>

// What the library writes.
#if CUPTI_API_VERSION >= 130000
using Kernel = CUpti_ActivityKernel10;
#else
using Kernel = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 26
using Copy = CUpti_ActivityMemcpy6;
#else
using Copy = CUpti_ActivityMemcpy5;
#endif
using PeerCopy = CUpti_ActivityMemcpyPtoP4;
using Fill = CUpti_ActivityMemset4;
using Call = CUpti_CallbackData;

// What the tracer reads it as.
using ReadKernel = CUpti_ActivityKernel4;
using ReadCopy = CUpti_ActivityMemcpy;
using ReadPeerCopy = CUpti_ActivityMemcpyPtoP;
using ReadFill = CUpti_ActivityMemset;
using ReadCall = CUpti_CallbackData;

#define FIELD(Type, name)                                             \
  static_assert(offsetof(Type, name) == offsetof(Read##Type, name) && \
                sizeof(Type::name) == sizeof(Read##Type::name));      \
  std::printf(#Type " " #name " %zu %zu\n", offsetof(Type, name), sizeof(Type::name));
#define COMMON_FIELDS(Type)                                                    \
  FIELD(Type, kind) FIELD(Type, start) FIELD(Type, end) FIELD(Type, deviceId) \
  FIELD(Type, streamId) FIELD(Type, correlationId)
#define CONSTANT(name) std::printf(#name " %d\n", int{CUPTI_##name});

int main() {
  COMMON_FIELDS(Kernel) FIELD(Kernel, name)
  FIELD(Kernel, gridX) FIELD(Kernel, gridY) FIELD(Kernel, gridZ)
  FIELD(Kernel, blockX) FIELD(Kernel, blockY) FIELD(Kernel, blockZ)
  COMMON_FIELDS(Copy) FIELD(Copy, bytes) FIELD(Copy, copyKind) FIELD(Copy, srcKind) FIELD(Copy, dstKind)
  COMMON_FIELDS(PeerCopy) FIELD(PeerCopy, bytes)
  COMMON_FIELDS(Fill) FIELD(Fill, bytes)
  FIELD(Call, callbackSite) FIELD(Call, correlationId) FIELD(Call, functionReturnValue)

  CONSTANT(ACTIVITY_KIND_CONCURRENT_KERNEL) CONSTANT(ACTIVITY_KIND_MEMCPY) CONSTANT(ACTIVITY_KIND_MEMSET)
  CONSTANT(ACTIVITY_KIND_MEMCPY2) CONSTANT(ACTIVITY_MEMCPY_KIND_HTOD) CONSTANT(ACTIVITY_MEMCPY_KIND_DTOH)
  CONSTANT(ACTIVITY_MEMORY_KIND_PAGEABLE) CONSTANT(ACTIVITY_FLAG_FLUSH_FORCED)
  CONSTANT(CB_DOMAIN_DRIVER_API) CONSTANT(API_ENTER) CONSTANT(API_EXIT)
  CONSTANT(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
}
