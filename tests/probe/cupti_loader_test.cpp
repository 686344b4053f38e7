#include "runtime_probe/collector/cupti_loader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// Lays out the files of an installation. They are empty, since only their places are asked for.
class CuptiLoader : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "cupti-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root_ = fs::canonical(name);
    setenv("CUDAToolkit_ROOT", (root_ / "toolkit").c_str(), /*overwrite=*/1);
  }
  void TearDown() override {
    unsetenv("CUDAToolkit_ROOT");
    fs::remove_all(root_);
  }

  fs::path add(const std::string& file) {
    fs::create_directories((root_ / file).parent_path());
    const std::ofstream created(root_ / file);
    return root_ / file;
  }
  static fs::path first(const CudaSetup& setup) {
    return fs::path(cupti_candidates(setup).front()).lexically_normal();
  }

 private:
  fs::path root_;
};

TEST_F(CuptiLoader, PrefersTheOneThatTheProgramHasLoaded) {
  add("lib/libcupti.so.12");
  const fs::path own = add("zip/libcupti-5e1f.so.12");
  EXPECT_EQ(first({{add("lib/libcudart.so.12"), own}, 13}), own);
}

TEST_F(CuptiLoader, PrefersPyTorchsToTheToolkits) {
  const fs::path torch = add("site-packages/torch/lib/libtorch_cpu.so");
  const fs::path toolkits = add("toolkit/extras/CUPTI/lib64/libcupti.so.13");
  EXPECT_EQ(first({{torch}, 13}), toolkits);
  const fs::path for_12 = add("site-packages/nvidia/cuda_cupti/lib/libcupti.so.12");
  EXPECT_EQ(first({{torch}, 13}), for_12);
  const fs::path for_13 = add("site-packages/nvidia/cu13/lib/libcupti.so.13");
  EXPECT_EQ(first({{torch}, 13}), for_13);
  EXPECT_EQ(first({{torch, add("runtime/lib/libcudart.so.12")}, 13}), for_12);
}

TEST_F(CuptiLoader, PassesByOneThatIsTooNewForTheDriver) {
  add("toolkit/lib64/libcupti.so.13");
  EXPECT_THAT(cupti_candidates({{}, 12}), testing::Each(testing::EndsWith("libcupti.so.12")));
}

TEST_F(CuptiLoader, NamesThePackageForTheProgramsCuda) {
  EXPECT_THAT(how_to_get_cupti({{"libcudart.so.12"}, 13}), HasSubstr("nvidia-cuda-cupti-cu12'"));
  EXPECT_THAT(how_to_get_cupti({{"libcudart.so.13"}, 13}), HasSubstr("nvidia-cuda-cupti'"));
  EXPECT_THAT(how_to_get_cupti({{}, 12}), HasSubstr("cuda-version=12"));
}

}  // namespace
}  // namespace trainlint::probe
