#include <gtest/gtest.h>

#include <csignal>

#include "analyzer/ir/serialize.h"
#include "analyzer/lsp/background.h"
#include "analyzer/lsp/document.h"
#include "analyzer/lsp/graft.h"
#include "analyzer/support/text.h"
#include "analyzer/support/uri.h"

namespace trainlint::lsp {
namespace {

TEST(Message, IsTakenOnlyWhenWhole) {
  const std::string two = "content-length: 2\r\nContent-Type: x\r\n\r\n{}" + frame("[\r\n\r\n]");
  std::string received;
  std::vector<std::string> bodies;
  for (const char byte : two) {
    received += byte;
    if (const auto body = take_message(received)) bodies.push_back(*body);
  }
  EXPECT_EQ(bodies, (std::vector<std::string>{"{}", "[\r\n\r\n]"}));
  EXPECT_EQ(received, "");
}

TEST(Message, UrisRoundTrip) {
  EXPECT_EQ(uri_of_path("/a b/é#.cpp"), "file:///a%20b/%C3%A9%23.cpp");
  EXPECT_EQ(path_of_uri("file:///a%20b/%c3%a9%23.cpp"), "/a b/é#.cpp");
  EXPECT_EQ(path_of_uri("file:/100%.cpp"), "/100%.cpp");
  EXPECT_EQ(path_of_uri("untitled:1"), "");
}

TEST(Positions, CountColumnsInEachEncoding) {
  const std::string text = "a\r\né🔥x\rb";
  for (const auto& [encoding, column] :
       {std::pair(Encoding::kUtf8, 6), {Encoding::kUtf16, 3}, {Encoding::kUtf32, 2}}) {
    const Positions positions(text, encoding);
    const Value range = positions.range_of(positions.span_of(SourcePosition{"", 2, 7, 1}));
    EXPECT_EQ(member(range, "start"), Value(Object{{"line", 1}, {"character", column}}));
    EXPECT_EQ(positions.span_of(range).begin, text.find('x'));
    EXPECT_EQ(positions.span_of(range).end, text.find('x') + 1);
  }
}

TEST(Positions, StayInsideTheText) {
  const Span span =
      Positions("ab\ncd", Encoding::kUtf16).span_of(parse(R"({"start": {"line": 0, "character": 9},
                                           "end": {"line": 9, "character": 9}})"));
  EXPECT_EQ(span.begin, 2U);
  EXPECT_EQ(span.end, 5U);
}

TEST(Marks, MoveWithTheirCodeAndLoseTheirFixes) {
  std::vector<Mark> marks{{{0, 3}, "one", {"fix"}}, {{4, 7}, "two"}, {{8, 13}, "three"}};
  move_marks(marks, "one two three", "one tw-\n-o three");
  ASSERT_EQ(marks.size(), 2U);
  EXPECT_EQ(marks[0].span.begin, 0U);
  EXPECT_TRUE(marks[0].actions.empty());
  EXPECT_EQ(marks[1].span.begin, 11U);
}

TEST(Background, SurvivesACrash) {
  const auto result_of = [](const std::function<std::string()>& task) {
    Background background(task);
    while (true) {
      if (const auto result = background.result()) return *result;
    }
  };
  EXPECT_EQ(result_of([] { return std::string(1U << 20U, 'x'); }).size(), 1U << 20U);
  EXPECT_EQ(result_of([] { return std::to_string(raise(SIGKILL)); }), "");
}

ir::Function function_in(uint32_t file, const std::string& name, ir::Node body = {}) {
  return {.name = name, .signature = "()", .at = {file, 1, 1}, .body = std::move(body)};
}

ir::Node call(const std::string& signature) {
  return {.kind = ir::Kind::kCall, .name = "helper", .signature = signature};
}

TEST(Graft, JoinsTheHeadersCodeToTheEditedFile) {
  const ir::Unit whole{.files = {"/main.cpp", "/helper.h"},
                       .types = {{}, {.kind = ir::TypeKind::kTensor}},
                       .functions = {function_in(1, "helper", {.type = 1}), function_in(0, "old")}};
  const ir::Unit edited{.files = {"/main.cpp"},
                        .types = {{}, {.kind = ir::TypeKind::kBool}},
                        .functions = {function_in(0, "new", {.type = 1})}};
  const ir::Unit unit = graft(whole, edited).value();
  ASSERT_EQ(unit.functions.size(), 2U);
  EXPECT_EQ(unit.files[unit.functions[0].at.file], "/helper.h");
  EXPECT_EQ(unit.types[unit.functions[0].body.type].kind, ir::TypeKind::kTensor);
  EXPECT_EQ(unit.functions[1].name, "new");
  EXPECT_EQ(unit.types[unit.functions[1].body.type].kind, ir::TypeKind::kBool);
  EXPECT_TRUE(agree_on_main_file(unit, edited));
  EXPECT_FALSE(agree_on_main_file(whole, edited));
}

TEST(Graft, RefusesAnotherInstanceOfAHeadersTemplate) {
  ir::Unit whole{.files = {"/main.cpp", "/helper.h"},
                 .functions = {function_in(1, "helper"), function_in(0, "main", call("<int>()"))}};
  whole.functions[0].is_pattern = true;
  const auto calling = [](const std::string& signature) {
    return ir::Unit{.files = {"/main.cpp"}, .functions = {function_in(0, "main", call(signature))}};
  };
  EXPECT_TRUE(graft(whole, calling("<int>()")));
  EXPECT_FALSE(graft(whole, calling("<float>()")));
}

TEST(Shortcut, IsTakenOnlyAfterBothParsersAgree) {
  const auto unit_with = [](const std::string& name) {
    return ir::Unit{.files = {"/main.cpp"},
                    .functions = {function_in(0, name, {.kind = ir::Kind::kBlock})}};
  };
  const project::UnitPlan plan{.path = "/main.cpp"};
  const std::string saved = "#include <a>\nold";
  const auto is_taken = [&](const std::string& clangds_view, const std::string& edited) {
    Shortcut shortcut;
    shortcut.set_reference(Reference::of({.ir = unit_with("old")}, plan, saved, {}));
    shortcut.receive(text::hash(saved), ir::serialize(unit_with(clangds_view)));
    shortcut.receive(text::hash(edited), ir::serialize(unit_with("new")));
    return shortcut.take(plan, edited, {}).has_value();
  };
  EXPECT_TRUE(is_taken("old", "#include <a>\nnew"));
  EXPECT_FALSE(is_taken("old", "#include <a>\n#ifdef B\nnew\n#endif"));
  EXPECT_FALSE(is_taken("other", "#include <a>\nnew"));
  EXPECT_FALSE(is_taken("old", "#define B\n#include <a>\nnew"));
}

TEST(Shortcut, IsNotTakenWhereCodeWasLost) {
  const project::UnitPlan plan{.path = "/main.cpp"};
  const ir::Unit whole{.files = {"/main.cpp"}};
  const auto is_taken = [&](const driver::Problems& before, const ir::Unit& edited) {
    Shortcut shortcut;
    shortcut.set_reference(Reference::of({.ir = whole, .problems = before}, plan, "old", {}));
    shortcut.receive(text::hash("old"), ir::serialize(whole));
    shortcut.receive(text::hash("new"), ir::serialize(edited));
    return shortcut.take(plan, "new", {}).has_value();
  };
  EXPECT_TRUE(is_taken({}, whole));
  EXPECT_FALSE(is_taken({.lost = {{"/main.cpp", 1}}}, whole));
  EXPECT_FALSE(is_taken({}, {.files = {"/main.cpp"}, .lost = {{0, 1, 1}}}));
}

}  // namespace
}  // namespace trainlint::lsp
