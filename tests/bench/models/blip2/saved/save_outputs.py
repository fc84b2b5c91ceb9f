#!/usr/bin/env python3
"""Saves a tiny BLIP-2 as a transformers folder, with what transformers computes.

Run it with PYTHONPATH=tools/peers. It needs no GPU. The files here came from torch 2.13 and
transformers 5.27.
"""

import shutil
from pathlib import Path

import caption_models
import torch
from safetensors.torch import save_file

HERE = Path(__file__).resolve().parent
IMAGES, PROMPT, NEW_TOKENS = 3, [17, 60, 4, 33, 1, 25], 14


def main():
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    folder = HERE / "model"
    shutil.rmtree(folder, ignore_errors=True)
    # With this gain, each image gets another caption.
    caption_models.save_random(caption_models.TINY, folder, "cpu", gain=1.5)
    (folder / "generation_config.json").unlink()
    model = caption_models.load(folder, torch.float32, "cpu")

    size = model.config.vision_config.image_size
    pixels = torch.randn(IMAGES, 3, size, size)
    given = caption_models.inputs(model, pixels, PROMPT)
    captions = caption_models.caption(model, given, NEW_TOKENS)
    assert len(captions.unique(dim=0)) == IMAGES
    saved = {"pixels": pixels, "prompt": torch.tensor(PROMPT).int(), "captions": captions.int()}
    saved |= caption_models.stages(model, given, captions)

    # As the first T5 ends: the embedding is the head, and its input is scaled.
    language = model.language_model
    language.lm_head.weight = language.shared.weight
    language.config.scale_decoder_outputs = True
    saved["tied_logits"] = caption_models.stages(model, given, captions)["logits"][0, -1]
    save_file({key: x.contiguous() for key, x in saved.items()}, HERE / "outputs.safetensors")


if __name__ == "__main__":
    main()
