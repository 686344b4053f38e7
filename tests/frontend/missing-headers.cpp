// Clang drops each of these statements for want of a header. They are read again from tokens.
// RUN: %check_broken{sync-in-step,missing-autocast}
// RUN: FileCheck %s --check-prefix=SUMMARY < %t.err
// SUMMARY: nowhere/gallery.h
// SUMMARY-NOT: lost
// SUMMARY: 1 training loop
//--- main.cpp
#include <nowhere/gallery.h>
#include <torch/torch.h>

namespace nn = torch::nn;

struct NetImpl : nn::Module {
  explicit NetImpl(gallery::Settings& settings)
      : layer(settings["width"].as<int>(), 512), icon(settings.icon()) {
    register_module("layer", layer);
  }
  torch::Tensor forward(torch::Tensor x, gallery::Pen pen = gallery::Pen());
  nn::Linear layer;
  gallery::Picture icon;
};
TORCH_MODULE(Net);

torch::Tensor NetImpl::forward(torch::Tensor x, gallery::Pen pen) { return layer(x); }

gallery::Picture draw(const torch::Tensor& t) {
  return gallery::Picture(t.cpu().data_ptr<float>());  // CHECK: :[[@LINE]]:29: warning: 'cpu'
}

int main() {
  gallery::Settings settings = gallery::load("settings.yaml");
  const torch::Device device(settings["device"].as<std::string>());
  Net net(settings);
  net->to(device);
  auto album = gallery::open<std::vector<std::pair<int, float>>>(settings);
  int step = 0;
  for (const auto& [picture, title] : album) {
    GALLERY_PROFILE("step")
    torch::Tensor x = torch::from_blob(picture.data, {picture.rows, 512}).to(device);
    auto loss = net(x).sum();  // CHECK: :[[@LINE]]:17: warning: the forward pass runs in fp32
    loss.backward();
    gallery::Picture preview = draw(x);
    gallery::log("{}", (double)loss.item<float>());  // CHECK: :[[@LINE]]:{{.*}} warning: 'item'
    const auto show = [&, scale = 2](gallery::Pen& pen) { pen << loss.item<float>() * scale; };  // CHECK: :[[@LINE]]:{{.*}} warning: 'item'
    show(preview.pen);
    if (gallery::Window* window = gallery::find(title); window && ++step % settings.every == 0) {
      window->show(loss.item<float>());
    } else if (picture.rows < 0) {
      throw gallery::Error{loss.item<float>()};
    }
    switch (picture.kind) {
      case gallery::kSketch:
      case gallery::kPhoto:
        loss.cpu();  // CHECK: :[[@LINE]]:{{.*}} warning: 'cpu'
        break;
      default:
        continue;
    }
  }
}
