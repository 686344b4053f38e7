// Gives the same bytes to every reader of files that come from outside. Each must return or throw
// Error.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "analyzer/driver/precompiled_headers.h"
#include "analyzer/ir/serialize.h"
#include "analyzer/project/build_scripts.h"
#include "analyzer/project/configuration.h"
#include "analyzer/project/file_summary.h"
#include "analyzer/report/baseline.h"
#include "analyzer/report/nolint.h"
#include "analyzer/support/archive.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"
#include "rules/catalogue.h"

namespace trainlint {
namespace {

void expect_result_or_error(const auto& read) {
  try {
    read();
  } catch (const Error& error) {
    if (*error.what() == '\0') std::abort();
  }
}

template <typename First, typename Second>
struct Entry {
  First first;
  Second second;
};

/// Each kind of entry, as it would be read if its checksum held.
void read_cache_entries(std::string_view bytes) {
  const auto unit = archive::unpack<Entry<driver::Reply, std::string>>(bytes);
  ir::deserialize(unit ? unit->first.ir : bytes);
  archive::unpack<Entry<std::string, rules::Results>>(bytes);
  archive::unpack<std::map<std::string, Entry<uint64_t, project::FileSummary>>>(bytes);
  archive::unpack<std::vector<driver::PrecompiledHeader>>(bytes);
}

void read_all(std::string_view bytes) {
  expect_result_or_error(
      [&] { return project::parse_configuration(bytes, "/p/c.yaml").exclude.match("/p/a/b.cpp"); });
  expect_result_or_error([&] { return report::Baseline::parse(bytes, "/p/b.json").text(); });
  for (const project::Include& include : project::summarize(bytes).includes) {
    if (bytes.substr(include.offset, include.spelling.size()) != include.spelling) std::abort();
  }
  project::read_build_hints("CMakeLists.txt", bytes);
  project::read_build_hints("Makefile", bytes);
  project::CompileFlags().add(project::split_command(std::string(bytes)), "/no-such-folder");
  std::ignore = report::Nolints("/p/a.cpp", bytes).mistakes();
  text::printable(text::decode(std::string(bytes)));
  read_cache_entries(bytes);
}

}  // namespace
}  // namespace trainlint

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  trainlint::read_all({reinterpret_cast<const char*>(data), size});
  return 0;
}
