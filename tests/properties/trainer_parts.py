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
    "pushed": {
        "declare": "std::vector<float> losses;",
        "log": "losses.push_back(loss.item<float>());",
        "leave": 'if (step % 3 == 1) show("latest", losses.back());',
        "finish": 'for (const float each : losses) show("pushed", each);',
    },
    "pushed-window": {
        "declare": "std::vector<double> window;",
        "log": f"window.push_back({LOSS});\n"
        'if (window.size() >= 4) { show("window", window[0] + window[3]); window.clear(); }',
        "finish": 'show("left", window.size());',
    },
    "pushed-by-pointer": {
        "declare": "std::vector<double> history; const std::vector<double>* view = &history;",
        "input": "if (!view->empty()) images = images * view->back();",
        "log": f"history.push_back({LOSS});",
    },
    "member-summed": {
        "constant": "struct Meter { void add(const Tensor& x) { sum += x.item<double>(); } "
        "double sum = 0; };",
        "declare": "Meter meter;",
        "log": "meter.add(loss);",
        "finish": 'show("meter", meter.sum);',
    },
    "global-fed-back": {
        "constant": "double level = 1; double feedback() { return level; }",
        "input": "images = images * feedback();",
        "log": f"level = 1 + {LOSS} / 10;",
    },
    "read-early": {
        "gradients": f"const double early = {LOSS} * 2;",
        "leave": 'if (step % 2 == 0) show("early", early);',
    },
    "logged-in-order": {
        "input": 'show("begun", step);',
        "log": f'show("ended", {LOSS} + step);',
    },
    "logged-with-count": {
        "declare": "int seen = 0;",
        "input": "seen += 4;",
        "log": f'show("counted", {LOSS} + seen);',
    },
    "logged-then-changed": {
        "declare": "Tensor running = torch::zeros({}, device); std::vector<double> steps;",
        "log": "running += loss.detach();\nsteps.push_back(running.item<double>());",
        "finish": 'show("running", steps.front());',
    },
    "scale-in-member": {
        "member": "double gain = 1;",
        "forward": "x = x * gain;",
        "leave": "net->gain *= 0.9;",
    },
    "attention": {
        "forward": "const Tensor tokens = x.flatten(2);\n"
        "Tensor scores = tokens.matmul(tokens.transpose(-2, -1)) * (1.0 / 2);\n"
        "const Tensor past = torch::ones({64, 64}, x.options()).tril();\n"
        "scores = scores.masked_fill(past == 0, -1e9);\n"
        "x = scores.softmax(-1).matmul(tokens).reshape({4, 64, 2, 2});"
    },
    "attention-row-masked": {
        "forward": "const Tensor rows = x.flatten(2);\n"
        "const Tensor padding = torch::arange(64, x.options()).unsqueeze(1) > 60;\n"
        "x = (rows.bmm(rows.transpose(1, 2)) / 2).masked_fill(padding, -1e9).softmax(-1)"
        ".bmm(rows).reshape({4, 64, 2, 2});"
    },
    "soft-update": {
        "declare": "Net slow; slow->to(device); const double tau = 0.2;\n"
        "const auto kept = slow->parameters(), live = net->parameters();",
        "log": "for (size_t i = 0; i < live.size(); ++i)\n"
        "kept[i].data().copy_(tau * live[i].data() + (1 - tau) * kept[i].data());",
        "finish": 'show("slow", slow->head->weight.abs().sum().item<double>());',
    },
    "weights-clamped": {
        "gradients": "for (auto& p : net->parameters()) p.grad().clamp_(-0.01, 0.01);"
    },
    "constant": {
        "declare": "const Tensor shift = torch::rand({4}, device);",
        "input": "images = images + (shift * 2).sin();",
    },
    "constant-written": {
        "declare": "const Tensor base = torch::rand({4, 3, 4, 4}, device);",
        "input": "Tensor mixed = base.cos();\nmixed.view(-1).add_(images.reshape(-1));\n"
        "images = mixed;",
    },
    "constant-rebound": {
        "declare": "const Tensor start = torch::rand({4}, device);",
        "input": "Tensor bend = start.exp();\nif (step > 2) bend = bend * 2;\nbend += step;\n"
        "images = images * bend;",
    },
    "synchronized": {"gradients": "if (device.is_cuda()) torch::cuda::synchronize();"},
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
