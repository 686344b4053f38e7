#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

inline constexpr int kTraceVersion = 1;

std::string serialize_trace(const Trace& trace);
/// Throws Error for text that is cut, foreign, damaged or of another version.
Trace parse_trace(std::string_view text, std::string_view file_name);

/// Where the launcher of one rank writes when it is told to write to `path`.
std::filesystem::path rank_path(const std::filesystem::path& path, int rank);
/// Reads traces as one run. A path also stands for the files that its ranks wrote. Throws Error.
Trace read_traces(std::span<const std::filesystem::path> paths);

}  // namespace trainlint::probe
