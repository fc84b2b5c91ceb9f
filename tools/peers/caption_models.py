"""BLIP-2 with a T5 in transformers, with random weights. Turn gradients off before using it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

BATCH, NEW_TOKENS = 4, 64
STAGES = ("vision_encoder", "qformer", "text_encoder", "logits")

# The vision encoder and the Q-Former have the published sizes by default.
FULL: dict[str, Any] = {
    "text_config": {"d_model": 2048, "d_ff": 5120, "num_layers": 24, "num_heads": 32}
}

# Few sizes are alike, so that a mix-up shows, and a caption reaches the last position bucket.
TINY: dict[str, Any] = {
    "vision_config": {
        "image_size": 18,
        "patch_size": 6,
        "num_hidden_layers": 2,
        "hidden_size": 24,
        "num_attention_heads": 3,
        "intermediate_size": 36,
    },
    "qformer_config": {
        "num_hidden_layers": 3,
        "hidden_size": 20,
        "num_attention_heads": 2,
        "intermediate_size": 28,
    },
    "num_query_tokens": 5,
    "text_config": {
        "vocab_size": 61,
        "d_model": 22,
        "d_ff": 26,
        "num_layers": 3,
        "num_decoder_layers": 2,
        "num_heads": 2,
        "d_kv": 8,
        "relative_attention_num_buckets": 8,
        "relative_attention_max_distance": 10,
    },
}

FLAN_T5 = {
    "model_type": "t5",
    "feed_forward_proj": "gated-gelu",
    "dense_act_fn": "gelu",
    "tie_word_embeddings": False,
    "decoder_start_token_id": 0,
    "eos_token_id": None,  # So that every caption has its full length.
}


def save_random(sizes: dict[str, Any], folder: Path, device: str, gain: float = 1.0) -> None:
    """A new model has biases of 0, norms of 1 and tiny matrices, which would hide mistakes."""
    config = transformers.Blip2Config(**sizes | {"text_config": FLAN_T5 | sizes["text_config"]})
    with torch.device(device):
        model = transformers.Blip2ForConditionalGeneration(config)
    head = model.language_model.lm_head
    head.weight = torch.nn.Parameter(head.weight.clone())  # transformers 5 ties it regardless.
    for name, weight in model.named_parameters():
        if weight.dim() == 1:
            weight.normal_(mean=1.0 if name.endswith("weight") else 0.0, std=0.1)
        elif weight.dim() == 3 or "shared" in name or "relative_attention_bias" in name:
            weight.normal_()
        else:
            # T5 does not scale its scores, so random queries must.
            shrink = config.text_config.d_kv if name.endswith(".q.weight") else 1
            weight.normal_(std=gain * (shrink * weight[0].numel()) ** -0.5)
    model.bfloat16().save_pretrained(folder, max_shard_size="2GB")


@contextmanager
def random_checkpoint(tiny: bool) -> Iterator[Path]:
    """A temporary folder of seeded weights, 8 GB at full size. It turns gradients off."""
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as folder:
        save_random(TINY if tiny else FULL, Path(folder), "cpu" if tiny else "cuda")
        torch.cuda.empty_cache()
        yield Path(folder)


def load(folder: Path, dtype: torch.dtype, device: str) -> Any:
    model: Any = transformers.Blip2ForConditionalGeneration.from_pretrained(folder, dtype=dtype)
    return model.to(device)


def inputs(model: Any, pixels: torch.Tensor, prompt: list[int]) -> dict[str, torch.Tensor]:
    """As the processor gives them: a placeholder for each query, then the prompt."""
    placeholder = min(set(range(2, len(prompt) + 3)) - set(prompt))
    model.config.image_token_index = placeholder
    ids = [placeholder] * model.config.num_query_tokens + prompt
    return {
        "pixel_values": pixels.to(model.device, model.language_projection.weight.dtype),
        "input_ids": torch.tensor([ids] * len(pixels), device=model.device),
    }


def caption(model: Any, given: dict[str, torch.Tensor], new_tokens: int) -> torch.Tensor:
    """Greedy, and without the start token."""
    return model.generate(**given, max_new_tokens=new_tokens, do_sample=False)[:, 1:]


def stages(
    model: Any, given: dict[str, torch.Tensor], captions: torch.Tensor
) -> dict[str, torch.Tensor]:
    """Each stage's output. The logits before every token come from one pass, with no cache."""
    shifted = torch.nn.functional.pad(captions[:, :-1], (1, 0)).to(model.device)
    result = model(**given, decoder_input_ids=shifted, use_cache=False)
    queries = result.qformer_outputs.last_hidden_state.to(given["pixel_values"].dtype)
    outputs = (
        result.vision_outputs.last_hidden_state,
        model.language_projection(queries),
        result.language_model_outputs.encoder_last_hidden_state,
        result.logits,
    )
    return {name: output.float().cpu() for name, output in zip(STAGES, outputs, strict=True)}
