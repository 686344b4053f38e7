#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// The user's frames at each address, innermost first. Code with no debug information, and code
/// from the headers of LibTorch or the system, has none.
using FramesByAddress = std::map<uint64_t, std::vector<Frame>>;

/// Runs addr2line over `binary`, with its input and output in `scratch`. Throws Error.
FramesByAddress symbolize(const std::filesystem::path& binary, const std::set<uint64_t>& addresses,
                          const std::filesystem::path& scratch);

/// Reads the output of `addr2line --addresses --inlines`.
FramesByAddress parse_addr2line(std::string_view output);

}  // namespace trainlint::probe
