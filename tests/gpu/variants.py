"""The examples, and copies of them with a single fix made."""

from pathlib import Path

from harness import EXAMPLES

NAMES = ("gpu_bound", "launch_bound", "costly_wait", "two_waits", "fp32_casts")

LOSS_READ = "total_loss += loss.item<double>();"
CLIP = "torch::nn::utils::clip_grad_norm_"
CAST = "features = features.to(torch::kFloat);"

# The edits that mend the line holding the key.
FIXES = {
    LOSS_READ: {
        "double total_loss = 0;": "torch::Tensor total_loss = torch::zeros({}, device);",
        LOSS_READ: "total_loss += loss.detach();",
        "<< total_loss / steps": "<< total_loss.item<double>() / steps",
    },
    CLIP: {CLIP: "clip_without_waiting"},
}

# For each example and faulty line, the program in which that line alone is mended.
MENDED = {
    ("gpu_bound", LOSS_READ): "gpu_bound_no_read",
    ("launch_bound", LOSS_READ): "launch_bound_fixed",
    ("costly_wait", LOSS_READ): "costly_wait_fixed",
    ("two_waits", LOSS_READ): "two_waits_no_read",
    ("two_waits", CLIP): "two_waits_no_clip_wait",
    ("fp32_casts", CAST): "fp32_casts_fixed",
}


def write_sources(folder: Path) -> dict[str, Path]:
    """Returns the source of every program by its name, writing to `folder` those that are made."""
    sources = {path.stem: path for name in NAMES for path in EXAMPLES.glob(f"{name}*.cpp")}
    for (example, line), name in MENDED.items():
        if name in sources:
            continue
        text = sources[example].read_text()
        for old, new in FIXES[line].items():
            if old not in text:
                raise ValueError(f"{example}.cpp no longer holds '{old}'")
            text = text.replace(old, new)
        sources[name] = folder / f"{name}.cpp"
        if not sources[name].exists() or sources[name].read_text() != text:
            sources[name].write_text(text)
    return sources
