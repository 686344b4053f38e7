#!/usr/bin/env python3
"""Compares the analysis's shape functions with LibTorch, on seeded random operands.

'write FILE' writes a program with one case to a line. Run, it prints each result's shape, or that
the case throws. 'compare OUTPUT FINDINGS' checks that against trainlint's JSON for the program."""

import json
import random
import re
import sys
from collections.abc import Callable
from pathlib import Path

CASES_PER_KIND = 12
PROLOGUE = """#include <torch/torch.h>
namespace nn = torch::nn;
using namespace torch::indexing;
using torch::ones;
using torch::Tensor;
// No shape fits the view, so trainlint's message shows the one that it inferred.
#define CASE(...) \\
  try { \\
    const Tensor result = __VA_ARGS__; \\
    std::cout << __LINE__ << ' ' << result.sizes() << '\\n'; \\
    if (argc > 1) (void)result.view({99991, 99989}); \\
  } catch (const std::exception&) { \\
    std::cout << __LINE__ << " throws\\n"; \\
  }
int main(int argc, char**) {
"""

rng = random.Random(7)


def braces(numbers: list[int]) -> str:
    return "{" + ", ".join(map(str, numbers)) + "}"


def sizes(fewest: int = 1, most: int = 4) -> list[int]:
    return [rng.choice([1, 2, 3, 4, 6]) for _ in range(rng.randint(fewest, most))]


def near(size: int) -> int:
    """Mostly the size itself."""
    return size if rng.random() < 0.85 else size + 1


def like(shape: list[int]) -> str:
    return f"ones({braces([near(size) for size in shape])})"


def axis(shape: list[int], extra: int = 0) -> int:
    return rng.randint(-len(shape) - extra, len(shape) + extra - 1)


def flag() -> str:
    return rng.choice(["true", "false"])


def on_tensor(call: Callable[[list[int]], str]) -> Callable[[], str]:
    def case() -> str:
        shape = sizes()
        return call(shape).replace("@", f"ones({braces(shape)})")

    return case


def on_image(call: Callable[[int, int], str]) -> Callable[[], str]:
    """The call is given the spatial rank and the number of channels."""

    def case() -> str:
        rank, channels = rng.randint(1, 3), rng.choice([2, 4])
        shape = [2, near(channels), *(rng.randint(7, 12) for _ in range(rank))]
        return call(rank, channels).replace("@", f"ones({braces(shape)})")

    return case


def window(rank: int, most: int, least: int = 1) -> str:
    each = [rng.randint(least, most) for _ in range(rank)]
    return braces(each) if rank > 1 and rng.random() < 0.5 else str(each[0])


def shuffled(numbers: list[int]) -> list[int]:
    return rng.sample(numbers, len(numbers))


def index_of(shape: list[int]) -> str:
    parts = [rng.choice(["0", "Slice()", "Slice()", "None"]) for _ in shape[1:]]
    return ", ".join([*parts, rng.choice(["Ellipsis", "0", '"..."'])])


def layer(kind: str, rank: int, options: str) -> str:
    return f"nn::{kind}{rank}d(nn::{kind}{rank}dOptions{options})->forward(@)"


def product(shape: list[int]) -> str:
    right = rng.choice([[near(shape[-1])], [*shape[:-2], near(shape[-1]), 5]])
    return f"@.matmul(ones({braces(right)}))"


def stretched(shape: list[int]) -> list[int]:
    return [rng.choice([size, size, 1]) for size in shape[rng.randrange(len(shape)) :]]


KINDS: list[Callable[[], str]] = [
    lambda: f"torch::randint(5, {braces(sizes())})",
    lambda: (
        rng.choice(["torch::arange(%d)", "torch::arange(2, %d)", "torch::eye(%d)"])
        % rng.randint(3, 9)
    ),
    lambda: f"torch::linspace(0, 1, {rng.randint(2, 9)})",
    lambda: (
        f"torch::tensor({rng.choice(['1.0', '{1.0}', '{1, 2, 3}', '{{1, 2}, {3, 4}, {5, 6}}'])})"
    ),
    on_tensor(lambda s: f"@ {rng.choice('+-*/<')} {like(stretched(s))}"),
    on_tensor(lambda s: f"torch::where(@ > 0, {like(stretched(s))}, @)"),
    on_tensor(lambda s: f"@.reshape({braces([near(size) for size in shuffled(s)])})"),
    on_tensor(lambda s: f"@.view({braces(shuffled([-1, near(rng.choice(s))]))})"),
    on_tensor(lambda s: f"@.expand({braces([2, *(5 if size == 1 else -1 for size in s)])})"),
    on_tensor(lambda s: f"@.flatten({rng.choice(['', axis(s), f'0, {axis(s)}'])})"),
    on_tensor(lambda s: f"@.squeeze({rng.choice(['', axis(s)])})"),
    on_tensor(lambda s: f"@.unsqueeze({axis(s, 1)})"),
    on_tensor(lambda s: f"@.permute({braces(shuffled(list(range(len(s)))))})"),
    on_tensor(lambda s: f"@.transpose({axis(s)}, {axis(s)})"),
    on_tensor(lambda s: f"@.select({axis(s)}, 0)"),
    on_tensor(lambda s: f"@.slice({axis(s)}, {rng.randint(-3, 0)}, {rng.randint(4, 7)})"),
    on_tensor(lambda s: f"@.narrow({axis(s)}, 0, 1)"),
    on_tensor(lambda s: f"@.repeat({braces(sizes(len(s), len(s) + 1))})"),
    on_tensor(lambda s: f"@.index_select({axis(s)}, torch::zeros({{5}}, torch::kLong))"),
    on_tensor(lambda s: f"@.index({{{index_of(s)}}})"),
    on_tensor(lambda s: f"torch::cat({{@, {like(s)}, @}}, {axis(s)})"),
    on_tensor(lambda s: f"torch::stack({{@, {like(s)}}}, {axis(s, 1)})"),
    on_tensor(lambda s: f"@.{rng.choice(['sum', 'mean', 'argmax', 'amax'])}({axis(s)}, {flag()})"),
    on_tensor(lambda s: f"@.sum({braces(shuffled(list(range(len(s))))[:2])})"),
    on_tensor(lambda s: f"std::get<{rng.randint(0, 1)}>(@.max({axis(s)}, {flag()}))"),
    on_tensor(lambda s: f"@.{rng.choice(['softmax', 'cumsum', 'log_softmax'])}({axis(s)})"),
    on_tensor(product),
    on_tensor(lambda s: f"nn::Linear({near(s[-1])}, 7)->forward(@)"),
    on_tensor(lambda s: f"torch::linear(@, ones({{7, {near(s[-1])}}}))"),
    on_tensor(lambda s: "nn::Embedding(3, 7)->forward(@.to(torch::kLong))"),
    on_tensor(
        lambda s: (
            f"std::get<0>(nn::{rng.choice(['LSTM(nn::LSTM', 'GRU(nn::GRU'])}Options("
            f"{near(s[-1])}, 7).bidirectional({rng.choice(['true', 'false'])}))"
            f"->forward(@.reshape({{-1, 1, {s[-1]}}})))"
        )
    ),
    on_tensor(lambda s: "nn::Flatten()->forward(@.unsqueeze(0))"),
    on_tensor(lambda s: f"torch::mse_loss(@, {like(s)})"),
    on_image(
        lambda rank, channels: layer(
            "Conv",
            rank,
            f"({channels}, 6, {window(rank, 3)}).stride({window(rank, 3)})"
            f".padding({window(rank, 2, 0)}).dilation({window(rank, 2)}).groups(2)",
        )
    ),
    on_image(
        lambda rank, channels: layer(
            "ConvTranspose",
            rank,
            f"({channels}, 6, {window(rank, 4, 2)}).stride({window(rank, 3, 2)})"
            f".padding({window(rank, 1, 0)}).output_padding({window(rank, 1, 0)})",
        )
    ),
    on_image(
        lambda rank, channels: (
            f"torch::conv{rank}d(@, ones({braces([5, channels, *[3] * rank])}), {{}}, "
            f"{window(rank, 2)}, {rng.randint(1, 2)})"
        )
    ),
    on_image(
        lambda rank, _: layer(
            rng.choice(["MaxPool", "AvgPool"]),
            rank,
            f"({window(rank, 3, 2)}){rng.choice(['', '.stride(1)', '.padding(1)'])}",
        )
    ),
    on_image(
        lambda rank, _: (
            f"torch::{rng.choice(['max', 'avg'])}_pool{rank}d(@, {window(rank, 3, 2)}"
            f"{rng.choice(['', ', 1', ', 2, 1'])})"
        )
    ),
    on_image(lambda rank, _: layer("AdaptiveAvgPool", rank, f"({window(rank, 4)})")),
    on_image(lambda rank, channels: layer("BatchNorm", rank, f"({channels})")),
]


def write(path: Path) -> None:
    cases = [f"  CASE({kind()})\n" for kind in KINDS for _ in range(CASES_PER_KIND)]
    path.write_text(PROLOGUE + "".join(cases) + "}\n")


def compare(output: Path, findings: Path) -> int:
    real = dict(line.split(" ", 1) for line in output.read_text().splitlines())
    claimed = {}
    for finding in json.loads(findings.read_text())["findings"]:
        shape = re.fullmatch(r"(.*) cannot be reshaped to \[99991, 99989\]", finding["message"])
        claimed[str(finding["line"])] = (shape[1] if shape else "throws", finding["source"])
    wrong = [
        f"{source}: inferred {claim}, but LibTorch says {real[line]}"
        for line, (claim, source) in claimed.items()
        if claim != real[line]
    ]
    print(*wrong, f"{len(claimed)} of {len(real)} cases inferred, {len(wrong)} wrongly", sep="\n")
    return 1 if wrong or len(claimed) < 0.9 * len(real) else 0


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        sys.exit(compare(Path(sys.argv[2]), Path(sys.argv[3])))
