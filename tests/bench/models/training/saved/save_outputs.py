#!/usr/bin/env python3
"""Saves what PyTorch and peft compute when they train the tiny decoders of ../../llm/saved.

It needs no GPU. The files here came from torch 2.13 and transformers 5.27.
"""

import sys
from pathlib import Path

import torch
import transformers
from safetensors.torch import save_file

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[4] / "tools" / "peers"))

import finetune_inputs  # noqa: E402
import finetune_torch  # noqa: E402

CASES = ("phi-lora", "phi-qlora", "phi-full", "opt-lora", "opt-full")
STEPS = 10


def save(case):
    family, method = case.split("-")
    recipe = finetune_torch.Recipe(
        method, batch=2, accumulation=2, tokens=14, learning_rate=2e-3, rank=4, alpha=6
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(
        HERE.parents[1] / "decoder" / "saved" / family,
        dtype=torch.float32,
        **({"dropout": 0.0} if family == "opt" else {}),
    )
    model = finetune_torch.prepared(model, recipe)
    trained = finetune_inputs.adapters_of(model)
    if trained:
        # New adapters have a B of zeros, behind which A's gradient is zero too.
        torch.manual_seed(0)
        for weight in trained.values():
            weight.data.normal_(std=0.15)
        save_file(trained, HERE / f"{family}-adapters.safetensors")
    else:
        trained = dict(model.named_parameters())

    trainer = finetune_torch.Trainer(model, recipe, STEPS)
    trainer.add_gradients(0)
    scale = trainer.scaler.get_scale()
    saved = {name: weight.grad / scale for name, weight in trained.items()}
    save_file(saved | {"losses": torch.tensor(trainer.train())}, HERE / f"{case}.safetensors")


if __name__ == "__main__":
    for name in CASES:
        save(name)
