"""Small trainers that run on the CPU, assembled from parts that fixes have to allow for."""

import random
from collections import defaultdict
from collections.abc import Mapping
from string import Template

PRELUDE = """\
#include <torch/torch.h>
#include <chrono>
#include <iostream>
#include <sstream>
namespace nn = torch::nn;
using torch::Tensor;
using Clock = std::chrono::steady_clock;
"""

TRAINER = Template("""\
namespace $name {
void show(const char* name, double value) { std::cout << name << ' ' << value << '\\n'; }
$constant
struct NetImpl : nn::Module {
  nn::Conv2d conv = register_module("conv", nn::Conv2d(3, 64, 3));
  nn::BatchNorm2d norm = register_module("norm", nn::BatchNorm2d(64));
  nn::Linear head = register_module("head", nn::Linear(256, 8));
  $member
  Tensor forward(Tensor x) {
    x = torch::relu(norm(conv(x)));
    $forward
    return head($flatten);
  }
};
TORCH_MODULE(Net);
void train() {
  torch::manual_seed(1);
  const torch::Device device(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
  Net net;
  net->to(device);
  torch::optim::SGD optimizer(net->parameters(), 0.01);
  const Tensor data = torch::randn({6, 4, 3, 4, 4});
  const Tensor target = torch::rand({4, 8}, device);
  $declare
  $open
  for (int step = 0; step < 6; ++step) {
    Tensor images = data[step].to(device);
    $input
    optimizer.zero_grad();
    const Tensor output = net->forward(images);
    const Tensor loss = $loss;
    loss.backward();
    $gradients
    optimizer.step();
    $log
    $leave
  }
  $close
  $finish
  show("weights", net->head->weight.abs().sum().item<double>());
}
}
""")

# A trainer has one of each of these.
CHOICES = {
    "flatten": ["x.view({4, -1})", "x.flatten(1)", "x.reshape({4, 256})"],
    "loss": [
        "torch::mse_loss(output, target)",
        "(output - target).abs().mean()",
        "torch::binary_cross_entropy(output.sigmoid(), target)",
        "torch::cross_entropy_loss(output, target.argmax(1))",
    ],
}

Part = Mapping[str, str]  # Code, by its place in TRAINER.


def summed(name: str, term: str, kind: str = "double", **more: str) -> Part:
    return {
        "declare": f"{kind} {name} = 0;",
        "log": f"{name} += {term};",
        "finish": f'show("{name}", {name});',
        **more,
    }


LOSS = "loss.item<double>()"

PARTS: dict[str, Part] = {
    "sum": summed("total", LOSS),
    "sum-weighted": summed("weighted", "loss.item<float>() * images.size(0)", "float"),
    "sum-mean": summed("mean", f"{LOSS} / 6"),
    "sum-count": summed("hits", "(output > target).sum().item<int64_t>()", "int64_t"),
    "sum-truncated": summed("whole", "(loss * 10).item<int>()", "int"),
    "sum-logged": summed(
        "recent", LOSS, leave='if (step % 4 == 3) { show("recent", recent); recent = 0; }'
    ),
    "sum-read": summed("watched", LOSS, leave='show("watched", watched);'),
    "sum-break": summed("broken", LOSS, leave="if (step == 4) break;"),
    "sum-continue": summed("skipped", LOSS, leave="if (step == 2) continue;"),
    "sum-exception": summed(
        "thrown",
        LOSS,
        open="try {",
        leave='if (step == 4) throw std::runtime_error("stop");',
        close="} catch (const std::runtime_error&) {}",
    ),
    "sum-goto": summed("jumped", LOSS, leave="if (step == 4) goto done;", close="done:;"),
    "sum-hidden": summed(
        "hidden", LOSS, leave='\n#ifdef HIDDEN\nshow("hidden", hidden);\n#endif\n'
    ),
    "timer": {
        "declare": "Clock::duration spent{};",
        "input": "const auto start = Clock::now();",
        "gradients": "spent += Clock::now() - start;",
        "finish": 'show("timed", spent.count() > 0);',
    },
    "clip": {"gradients": "nn::utils::clip_grad_norm_(net->parameters(), 0.5);"},
    "clip-used": {"gradients": 'show("norm", nn::utils::clip_grad_norm_(net->parameters(), 0.5));'},
    "noise": {"input": "images = images + torch::randn({4, 3, 4, 4}).to(device);"},
    "evaluate": {
        "finish": "net->eval();\n"
        "const Tensor scores = net->forward(data[0].to(device));\n"
        'show("score", scores.abs().mean().item<double>());'
    },
    "cast": {"forward": "x = x.to(torch::kFloat);"},
    "pointer": {"log": 'show("first", output.cpu().data_ptr<float>()[0]);'},
    "view-written": {"forward": "x = x.clone();\nx.view({4, -1}).mul_(0.5);"},
    "reshape-written": {"forward": "x = x.clone();\nx.reshape({4, -1}).mul_(0.5);"},
    "layout-checked": {"forward": "TORCH_CHECK(x.is_contiguous());"},
    "view-hidden": {
        "forward": "\n#ifdef HIDDEN\nx = x.view({4, -1}).view({4, 64, 2, 2});\n#endif\n"
    },
    "member-kept": {
        "member": "Tensor kept;",
        "forward": "kept = x.detach();",
        "finish": "const Tensor ones = torch::ones(1024, device);\n"
        'show("kept", net->kept.flatten().dot(ones).item<double>());',
    },
    "dot-afterwards": {
        "log": 'if (step % 5 == 0) show("dot", output[0].dot(target[0]).item<double>());'
    },
    "bias-named": {
        "constant": 'const char* const kName = "conv.bias";',
        "finish": 'show("named", net->named_parameters()[kName].size(0));',
    },
    "checkpoint": {
        "finish": "std::stringstream file;\ntorch::save(net, file);\ntorch::load(net, file);\n"
        'show("loaded", net->conv->weight.view({64, -1}).size(1));'
    },
}


def trainer(name: str, parts: list[str], chance: random.Random) -> str:
    code: dict[str, str] = defaultdict(str, name=name)
    code.update({place: chance.choice(options) for place, options in CHOICES.items()})
    for part in parts:
        for place, text in PARTS[part].items():
            code[place] += text + "\n"
    return TRAINER.substitute(code)
