#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analyzer/project/build_scripts.h"
#include "analyzer/project/compile_flags.h"

namespace trainlint::project {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

std::vector<std::string> passed_on(const std::string& command) {
  CompileFlags flags;
  flags.add(split_command(command), "/no-such-project/build");
  return flags.arguments();
}

TEST(CompileFlags, DefinesOnlyWhatIsAName) {
  CompileFlags flags;
  flags.add({"-DA\n#define item size", "-DB C", "-DF(x, ...)=x", "-DG"}, "/p");
  EXPECT_EQ(flags.macros, (Macros{{"F(x, ...)", "x"}, {"G", "1"}}));
}

TEST(CompileFlags, KeepsOnlyWhatGivesCodeItsMeaning) {
  EXPECT_THAT(passed_on("ccache g++ -O2 -fplugin=x.so -I../inc -MF d -DA -D B=2 -UA -o a.o a.cpp"),
              ElementsAre("-std=gnu++20", "-I", "/no-such-project/inc", "-DB=2"));
}

TEST(CompileFlags, ReadsNvccAndMsvcSpellings) {
  EXPECT_THAT(passed_on("nvcc --std c++23 -isystem=/no-such -Xcompiler=-fPIC,-DA"),
              ElementsAre("-std=gnu++23", "-isystem", "/no-such", "-DA=1"));
  EXPECT_THAT(passed_on("cl.exe /nologo /DWIN=1 /Iinc"),
              ElementsAre("-std=gnu++20", "-I", "/no-such-project/build/inc", "-DWIN=1"));
}

TEST(CompileFlags, SplitsOnlyNvccsLists) {
  EXPECT_THAT(passed_on(R"(/opt/cuda/bin/nvcc -DA,B=2,C '-DD=1\\,2' '-DE="a,b"' -UC,X -I/x,/y)"),
              ElementsAre("-std=gnu++20", "-I", "/x", "-I", "/y", "-DA=1", "-DB=2", "-DD=1,2",
                          "-DE=\"a,b\""));
  EXPECT_THAT(passed_on("g++ -DA=1,2 -I/x,y"),
              ElementsAre("-std=gnu++20", "-I", "/x,y", "-DA=1,2"));
}

TEST(CompileFlags, ReadsMsvcsForcedAndExternalHeaders) {
  EXPECT_THAT(passed_on("cl /FIa.h /FI b.h -external:I/x /external:I /y -external:W0 /Fi"),
              ElementsAre("-std=gnu++20", "-isystem", "/x", "-isystem", "/y", "-include", "a.h",
                          "-include", "b.h"));
}

TEST(CompileFlags, RaisesAnOldStandard) {
  EXPECT_THAT(passed_on("g++ -std=c++98 -stdlib=libc++"), ElementsAre("-std=gnu++20"));
  EXPECT_THAT(passed_on("g++ -std=gnu++2b -stdlib=libc++"), ElementsAre("-std=gnu++23"));
}

TEST(BuildHints, TakesTheCudaBranch) {
  const BuildHints hints = read_build_hints("CMakeLists.txt", R"(
    set(CMAKE_CXX_STANDARD 23)
    add_definitions(-DEVERYWHERE -DCOMPUTED=${VALUE})  # add_definitions(-DCOMMENT)
    target_compile_definitions(tests PRIVATE ONLY_TESTS $<$<BOOL:${X}>:APP_WITH_CUDA>)
    IF (CUDAToolkit_FOUND)
      add_compile_definitions(FAST)
      if(VERBOSE)
        add_compile_definitions(CHATTY)
      endif()
    else()
      add_definitions(-DNO_CUDA -DSLOW)
    endif()
    if(NOT CUDA_FOUND)
      add_definitions(-DFALLBACK)
    endif())");
  EXPECT_THAT(hints.gpu_macros, ElementsAre(Key("APP_WITH_CUDA"), Key("FAST")));
  EXPECT_THAT(hints.folder_macros, ElementsAre(Key("EVERYWHERE")));
  EXPECT_EQ(hints.standard, 23U);
}

TEST(BuildHints, SwitchesAnOptionalLibTorchOn) {
  const BuildHints hints = read_build_hints("CMakeLists.txt", R"(
    if(USE_TORCH)
      add_definitions(-DHAS_NETWORKS)
    endif()
    target_compile_definitions(app PRIVATE APP_WITH_LIBTORCH TORCH_EXTENSION_NAME=app NO_TORCH)
    if(NOT Torch_FOUND)
      add_definitions(-DFALLBACK)
    endif())");
  EXPECT_THAT(hints.gpu_macros, ElementsAre(Key("APP_WITH_LIBTORCH"), Key("HAS_NETWORKS")));
}

TEST(BuildHints, ReadsOtherBuildSystems) {
  EXPECT_THAT(read_build_hints("Makefile", "FLAGS += -DUSE_GPU -DDEBUG\n# -DOLD_GPU").gpu_macros,
              ElementsAre(Key("USE_GPU")));
  EXPECT_THAT(read_build_hints("config.h.in", "#cmakedefine HAVE_CUDA").gpu_macros,
              ElementsAre(Key("HAVE_CUDA")));
  EXPECT_THAT(read_build_hints("Makefile", "FLAGS = -D__CUDA_ARCH__ -DUSE_CUDA=0").gpu_macros,
              IsEmpty());
}

}  // namespace
}  // namespace trainlint::project
