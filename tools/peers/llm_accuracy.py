#!/usr/bin/env python3
"""Compares the logits of a prompt and of cached steps with transformers in FP32, at full size.

Mixtral has two layers, and the others all of theirs. Exits 1 if perflane's error is over 1.5 times
that of transformers' own BF16. The temporary folder needs 17 GB.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import decoder_models
import numpy
import torch
import transformers
import worker
from safetensors.torch import save_file

TARGET_FACTOR = 1.5
PROMPT_TOKENS, NEW_TOKENS = 100, 64
QUESTION = (
    "A ferry carries 48 cars on each crossing, and crosses 7 times a day. On Sunday a third of its "
    "places stay empty. How many cars does it carry that day? Let us work it out step by step."
)


def relative_error(logits: torch.Tensor, exact: torch.Tensor, routed: bool) -> float:
    """With experts, the median step's: on either side, rounding reroutes a few tokens."""
    wrong = logits.float() - exact
    if routed:
        return float((wrong.norm(dim=1) / exact.norm(dim=1)).median())
    return float(wrong.norm() / exact.norm())


def errors(folder: Path, prompt: torch.Tensor, build: Path, tiny: bool) -> tuple[float, float]:
    """perflane's error, and that of transformers in BF16, on the text that perflane writes."""
    device = "cpu" if tiny else "cuda"
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    model = model.to(device)
    routed = model.config.model_type == "mixtral"
    with tempfile.TemporaryDirectory() as name:
        ids, logits = Path(name) / "prompt", Path(name) / "logits"
        save_file({"prompt": prompt.int()}, ids)
        program = build / "tools" / "peers" / "llm-logits"
        backend = "reference" if tiny else "cuda"
        subprocess.run([program, backend, folder, ids, str(NEW_TOKENS), logits], check=True)
        ours = torch.from_numpy(numpy.fromfile(logits, numpy.float32)).view(NEW_TOKENS, -1)
    text = torch.cat([prompt, ours.argmax(dim=1)[:-1]])[None].to(device)

    theirs = model(text).logits[0, -NEW_TOKENS:].cpu()
    exact = model.float()(text).logits[0, -NEW_TOKENS:].cpu()
    return relative_error(ours, exact, routed), relative_error(theirs, exact, routed)


def random_models(tiny: bool) -> Iterator[tuple[str, Path, torch.Tensor]]:
    for name in decoder_models.SHAPES:
        layers = {"num_hidden_layers": 2} if name == "mixtral-8x7b" else {}
        config = decoder_models.config_of(name, tiny, **layers)
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            decoder_models.build(config, "cpu" if tiny else "cuda").save_pretrained(folder)
            yield name, Path(folder), torch.randint(config.vocab_size, (PROMPT_TOKENS,))


def real_model(folder: Path) -> Iterator[tuple[str, Path, torch.Tensor]]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    yield folder.name, folder.absolute(), torch.tensor(tokenizer.encode(QUESTION))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    decoder_models.add_tiny_option(parser)
    parser.add_argument("--model", type=Path, help="a real checkpoint, in place of random ones")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()

    print("CPU, toy size" if args.tiny else torch.cuda.get_device_name())
    print(f"{'model':<14}{'perflane':>10}{'transformers':>14}{'factor':>8}")
    met = True
    for name, folder, prompt in real_model(args.model) if args.model else random_models(args.tiny):
        ours, theirs = errors(folder, prompt, args.build, args.tiny)
        torch.cuda.empty_cache()
        print(f"{name:<14}{ours:>10.2e}{theirs:>14.2e}{ours / theirs:>8.2f}", flush=True)
        met = met and ours <= TARGET_FACTOR * theirs
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
