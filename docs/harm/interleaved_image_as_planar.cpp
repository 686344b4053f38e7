// A blue image is wrapped as three planes, of which each gets a third of the blue.

#include <opencv2/core.hpp>

#include "harm.h"

namespace {

double mean_blue(bool mended) {
  const cv::Mat photo(30, 30, CV_8UC3, cv::Scalar(255, 0, 0));
  const torch::Tensor planes =
      mended ? torch::from_blob(photo.data, {30, 30, 3}, torch::kByte).permute({2, 0, 1})
             : torch::from_blob(photo.data, {3, 30, 30}, torch::kByte);
  return planes[0].to(torch::kDouble).mean().item<double>();
}

}  // namespace

int main() {
  return compare_values("the mean of the blue plane", mean_blue(/*mended=*/false),
                        mean_blue(/*mended=*/true), 255);
}
