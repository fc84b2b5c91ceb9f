#!/usr/bin/env python3
"""Compares the logits of a prompt and of cached steps with transformers in FP32, at full size.

Mixtral has two layers, and the others all of theirs. The temporary folder needs 17 GB.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import decoder_models
import harness
import stage_outputs
import torch
import transformers
from harness import Fact, Row
from safetensors.torch import save_file
from table import Samples

PROMPT_TOKENS, NEW_TOKENS = 100, 64
QUESTION = (
    "A ferry carries 48 cars on each crossing, and crosses 7 times a day. On Sunday a third of its "
    "places stay empty. How many cars does it carry that day? Let us work it out step by step."
)


def relative_error(logits: torch.Tensor, exact: torch.Tensor, routed: bool) -> float:
    """With experts, the median step's: on either side, rounding reroutes a few tokens."""
    if routed:
        return float(((logits.float() - exact).norm(dim=1) / exact.norm(dim=1)).median())
    return stage_outputs.relative_error(logits, exact)


def errors(folder: Path, prompt: torch.Tensor, args: argparse.Namespace) -> Samples:
    """perflane's error, and that of transformers in BF16, on the text that perflane writes."""
    device = "cpu" if args.tiny else "cuda"
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    model = model.to(device)
    routed = model.config.model_type == "mixtral"
    with tempfile.TemporaryDirectory() as name:
        ids, logits = Path(name) / "prompt", Path(name) / "logits"
        save_file({"prompt": prompt.int()}, ids)
        stage_outputs.save(args, "llm-logits", folder, ids, NEW_TOKENS, logits)
        ours = stage_outputs.read(logits).view(NEW_TOKENS, -1)
    text = torch.cat([prompt, ours.argmax(dim=1)[:-1]])[None].to(device)

    theirs = model(text).logits[0, -NEW_TOKENS:].cpu()
    exact = model.float()(text).logits[0, -NEW_TOKENS:].cpu()
    sides = {"perflane": ours, "peer": theirs}
    return {side: [relative_error(logits, exact, routed)] for side, logits in sides.items()}


def measure(args: argparse.Namespace) -> Iterator[Row | Fact]:
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    if args.model:
        folder = args.model.resolve()
        if not folder.is_dir():
            raise SystemExit(f"{folder} is not a folder; name a checkpoint with --model")
        yield Fact("checkpoint", folder.name)
        prompt = transformers.AutoTokenizer.from_pretrained(folder).encode(QUESTION)
        yield Row("logits", errors(folder, torch.tensor(prompt), args))
        return
    for name in decoder_models.SHAPES:
        layers = {"num_hidden_layers": 2} if name == "mixtral-8x7b" else {}
        config = decoder_models.config_of(name, args.tiny, **layers)
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as scratch:
            decoder_models.build(config, "cpu" if args.tiny else "cuda").save_pretrained(scratch)
            prompt = torch.randint(config.vocab_size, (PROMPT_TOKENS,))
            yield Row(name, errors(Path(scratch), prompt, args))
        torch.cuda.empty_cache()


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, has_tiny=True)
    parser.add_argument("--model", type=Path, help="a real checkpoint, in place of random ones")
    harness.run(parser, measure)
