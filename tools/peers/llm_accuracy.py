#!/usr/bin/env python3
"""Compares the logits of a prompt and of cached steps with transformers in FP32, at full size.

Mixtral has two layers, and the others all of theirs. Exits 1 if perflane's error is over 1.5 times
that of transformers' own BF16. The temporary folder needs 17 GB.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import decoder_models
import numpy
import torch
import transformers
import worker
from safetensors.torch import save_file

TARGET_FACTOR = 1.5
PROMPT_TOKENS, NEW_TOKENS = 100, 64


def relative_error(logits: torch.Tensor, exact: torch.Tensor, routed: bool) -> float:
    """With experts, the median step's: on either side, rounding reroutes a few tokens."""
    wrong = logits.float() - exact
    if routed:
        return float((wrong.norm(dim=1) / exact.norm(dim=1)).median())
    return float(wrong.norm() / exact.norm())


def errors(name: str, build: Path, tiny: bool, folder: Path) -> tuple[float, float]:
    """perflane's error, and that of transformers in BF16, on the text that perflane writes."""
    device = "cpu" if tiny else "cuda"
    routed = name == "mixtral-8x7b"
    layers = {"num_hidden_layers": 2} if routed else {}
    config = decoder_models.config_of(name, tiny, **layers)
    torch.manual_seed(0)
    model = decoder_models.build(config, device)
    model.save_pretrained(folder / "model")
    prompt = torch.randint(config.vocab_size, (PROMPT_TOKENS,))
    save_file({"prompt": prompt.int()}, folder / "prompt")

    program = build / "tools" / "peers" / "llm-logits"
    arguments: list[Path | str] = [
        folder / "model",
        folder / "prompt",
        str(NEW_TOKENS),
        folder / "logits",
    ]
    subprocess.run([program, "reference" if tiny else "cuda", *arguments], check=True)
    ours = torch.from_numpy(numpy.fromfile(folder / "logits", numpy.float32)).view(NEW_TOKENS, -1)
    text = torch.cat([prompt, ours.argmax(dim=1)[:-1]])[None].to(device)

    theirs = model(text).logits[0, -NEW_TOKENS:].cpu()
    exact = model.float()(text).logits[0, -NEW_TOKENS:].cpu()
    return relative_error(ours, exact, routed), relative_error(theirs, exact, routed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    decoder_models.add_tiny_option(parser)
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()

    print("CPU, toy size" if args.tiny else torch.cuda.get_device_name())
    print(f"{'model':<14}{'perflane':>10}{'transformers':>14}{'factor':>8}")
    met = True
    for name in decoder_models.SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = errors(name, args.build, args.tiny, Path(folder))
        torch.cuda.empty_cache()
        print(f"{name:<14}{ours:>10.2e}{theirs:>14.2e}{ours / theirs:>8.2f}", flush=True)
        met = met and ours <= TARGET_FACTOR * theirs
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
