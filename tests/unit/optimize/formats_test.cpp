#include "analyzer/optimize/formats.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "analyzer/support/json.h"

namespace trainlint::optimize {
namespace {

using testing::HasSubstr;
using testing::Not;

Result result_with(const std::string& text) {
  const Entry entry{"rule", "Title", Changes::kRounding, {{text, 7}}, {"id"}, Gain{1.5, 1.4, 1.6},
                    text};
  return {.program = text,
          .gpu = text,
          .before = {{.ms = 4}, probe::Memory{.peak = 1 << 30, .reserved = 1 << 30}},
          .after = Measured{{.ms = 2, .error_ms = 0.003}},
          .speedup = {2, 1.9, 2.1},
          .kept = {entry},
          .dropped = {entry},
          .checked = {"losses", 50, 3},
          .bound = "the GPU",
          .blockers = {{"rule", {text, 9}, true, text}},
          .notes = {text},
          .patch = "--- a/x\n+++ b/x\n+" + text + "\n",
          .patch_file = text,
          .patch_folder = "."};
}

TEST(Formats, TextAndPageCarryTheSame) {
  const Result result = result_with("a.cpp");
  for (const char* part :
       {"2.00x faster (1.90x to 2.10x)", "1.50x", "rounding", "GPU memory", "first 50 steps",
        "bound by the GPU", "a.cpp:9 (after the patch)", "A longer run", "give or take 0.01 ms"}) {
    EXPECT_THAT(render_text(result), HasSubstr(part));
    EXPECT_THAT(render_html(result), HasSubstr(part));
  }
}

TEST(Formats, KeepTheUsersTextAsText) {
  const Result result = result_with("<script>it's\x1b[2J\xff");
  EXPECT_THAT(render_html(result), Not(HasSubstr("<script")));
  EXPECT_THAT(render_text(result), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render_text(result), HasSubstr("patch -p1 < '<script>it'\\''s"));
  EXPECT_NO_THROW(parse_json(render_json(result), "result"));
}

}  // namespace
}  // namespace trainlint::optimize
