#!/usr/bin/env python3
"""Saves a tiny Cosmos as a diffusers folder, and what diffusers and transformers compute with it.

The folder's VAE is left out, as it is the saved Wan's. Run this with PYTHONPATH=tools/peers, in a
Python with torch, diffusers and transformers. It needs no GPU. The files here came from torch 2.13,
diffusers 0.44 and transformers 5.27.
"""

import shutil
from pathlib import Path

import cosmos_models
import torch
import wan_models
from diffusers import (
    Cosmos2_5_PredictBasePipeline,
    UniPCMultistepScheduler,
)
from safetensors.torch import load_file, save_file
from transformers import Qwen2_5_VLConfig, Qwen2_5_VLForConditionalGeneration, Qwen2Tokenizer

HERE = Path(__file__).resolve().parent
PROMPT, NEGATIVE_PROMPT, TEXT_ROWS = "A red tram {climbs}.", "blur", 128
STEPS, GUIDANCE = 5, 3.0  # As FastVideo counts both.
LATENT_SHAPE = (1, 16, 2, 4, 6)
CHAT_TEMPLATE = (  # What Qwen2.5-VL's does with text.
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content[0].text }}<|im_end|>\n"
    "{% endfor %}"
)


def tiny_tokenizer():
    letters = [chr(code) for code in range(33, 127)] + ["Ġ", "Ċ"]
    words = [*letters, "er", "<|endoftext|>"]
    tokenizer = Qwen2Tokenizer(vocab={w: i for i, w in enumerate(words)}, merges=[("e", "r")])
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>"], special_tokens=True)
    return tokenizer


def tiny_text_encoder():
    config = Qwen2_5_VLConfig(
        text_config={
            "vocab_size": 100,
            "hidden_size": 16,
            "intermediate_size": 20,
            "num_hidden_layers": 3,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "bos_token_id": None,
            "eos_token_id": None,
            "rope_parameters": {"type": "mrope", "mrope_section": [2, 1, 1], "rope_theta": 1e6},
        },
        vision_config={"depth": 0, "hidden_size": 4, "num_heads": 1, "out_hidden_size": 16},
    )
    encoder = wan_models.randomized(lambda: Qwen2_5_VLForConditionalGeneration(config), "cpu")
    encoder.model.visual = None
    return encoder


def tiny_transformer():
    dit = cosmos_models.transformer("cpu", tiny=True)
    dit.transformer_blocks[0].attn1.to_q.weight /= 128  # So that its norm's epsilon shows.
    return dit


def saved_pipeline():
    torch.manual_seed(0)
    tokenizer, encoder, dit = tiny_tokenizer(), tiny_text_encoder(), tiny_transformer()
    folder = HERE / "model"
    shutil.rmtree(folder, ignore_errors=True)
    tokenizer.save_pretrained(folder / "tokenizer")
    encoder.save_pretrained(folder / "text_encoder")
    (folder / "text_encoder/generation_config.json").unlink()
    wan_models.in_bf16(dit).save_pretrained(folder / "transformer")

    tokenizer.chat_template = CHAT_TEMPLATE
    vae = wan_models.vae("cpu", base_dim=3)
    wan_vae = HERE / "../../wan/saved/model/vae/diffusion_pytorch_model.safetensors"
    vae.load_state_dict(load_file(wan_vae), strict=False)
    scheduler = UniPCMultistepScheduler(
        prediction_type="flow_prediction",
        use_flow_sigmas=True,
        use_karras_sigmas=True,
        sigma_min=0.01,
        sigma_max=200.0,
    )
    no_checker = torch.nn.Identity()
    no_checker.device, no_checker.check_text_safety = torch.device("cpu"), lambda _: True
    return Cosmos2_5_PredictBasePipeline(
        encoder, tokenizer, dit.float(), vae, scheduler, no_checker
    )


def as_in_fastvideo(dit):
    """Gives the transformer FastVideo's epsilon, padding mask and time."""
    for name, module in dit.named_modules():
        if name.endswith(("norm_q", "norm_k")):
            module.eps = 1e-6

    def change_inputs(_module, args, inputs):
        time = ((1000 * inputs["timestep"]).floor() / 1000).bfloat16().float()
        return args, inputs | {"timestep": time, "padding_mask": 1 - inputs["padding_mask"]}

    dit.register_forward_pre_hook(change_inputs, with_kwargs=True)


@torch.no_grad()
def main():
    pipeline = saved_pipeline()
    noise = torch.randn(LATENT_SHAPE)
    ids = []
    pipeline.text_encoder.register_forward_pre_hook(lambda _, args: ids.append(args[0][0].int()))
    texts = pipeline._get_prompt_embeds([PROMPT], TEXT_ROWS)
    texts = torch.cat([texts, pipeline._get_prompt_embeds([NEGATIVE_PROMPT], TEXT_ROWS)])
    saved = {"prompt": ids[0], "negative_prompt": ids[1], "texts": texts, "noise": noise[0]}

    def generate(output_type):
        return pipeline(
            prompt_embeds=texts[:1],
            negative_prompt_embeds=texts[1:],
            latents=noise,
            height=32,
            width=48,
            num_frames=5,
            num_inference_steps=STEPS + 1,
            guidance_scale=GUIDANCE - 1,  # diffusers starts from the positive velocity.
            output_type=output_type,
        ).frames[0]

    def velocity():
        return pipeline.transformer(
            hidden_states=noise,
            timestep=torch.tensor([0.6789]),
            encoder_hidden_states=texts[:1],
            condition_mask=torch.zeros_like(noise[:, :1]),
            padding_mask=torch.zeros(1, 1, 32, 48),
        ).sample[0]

    saved |= {"diffusers_velocity": velocity(), "diffusers_latent": generate("latent")}
    as_in_fastvideo(pipeline.transformer)
    saved |= {"fastvideo_velocity": velocity(), "fastvideo_latent": generate("latent")}
    saved["fastvideo_last_frame"] = 2 * generate("pt")[-1].permute(1, 2, 0) - 1  # From [0, 1].
    save_file(
        {name: x.contiguous().clone() for name, x in saved.items()}, HERE / "outputs.safetensors"
    )


if __name__ == "__main__":
    main()
