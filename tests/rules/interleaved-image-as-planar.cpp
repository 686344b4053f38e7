// RUN: %check_broken{interleaved-image-as-planar}
//--- main.cpp
#include <torch/torch.h>
#include <cstring>
#include <opencv2/opencv.hpp>

torch::Tensor of_any(const cv::Mat& frame) {
  return torch::from_blob(frame.data, {1, 3, frame.rows, frame.cols}, torch::kByte).clone();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
}

int main() {
  cv::Mat photo = cv::imread("photo.png");
  cv::Mat small;
  cv::resize(photo, small, cv::Size(8, 8));
  small.convertTo(small, CV_32F);
  std::cout << torch::from_blob(small.data, {3, 8, 8});  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}whole planes
  std::cout << torch::from_blob(small.data, {8, 8, 3}).permute({2, 0, 1});
  cv::Mat grey;
  cv::cvtColor(small, grey, cv::COLOR_BGR2GRAY);
  std::cout << torch::from_blob(grey.data, {1, grey.channels(), grey.rows, grey.cols});

  const auto planes = torch::rand({3, 8, 8});
  const auto pixels = planes.permute({1, 2, 0}).contiguous();
  cv::Mat shown(8, 8, CV_32FC3);
  std::memcpy(shown.data, planes.data_ptr(), 768);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}one whole plane
  std::memcpy(shown.data, pixels.data_ptr(), 768);
  cv::Mat first_plane(8, 8, CV_32FC1, planes.data_ptr());
}
//--- one_channel.cpp
#include <torch/torch.h>
#include <opencv2/opencv.hpp>

torch::Tensor of_grey(const cv::Mat& image) {
  if (image.channels() != 1) throw std::invalid_argument("not grey");
  return torch::from_blob(image.data, {image.channels(), image.rows, image.cols}, torch::kByte).clone();
}

torch::Tensor of_first_channel() {
  cv::Mat image = cv::imread("photo.png");
  cv::extractChannel(image, image, 0);
  return torch::from_blob(image.data, {image.channels(), image.rows, image.cols}, torch::kByte).clone();
}
