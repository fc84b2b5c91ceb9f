"""The decoders that perflane knows by name, in transformers, with random weights."""

from typing import Any

import torch
import transformers

LLAMA_LAYERS = {
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "rms_norm_eps": 1e-5,
}
SHAPES: dict[str, dict[str, Any]] = {
    "phi-2": {
        "model_type": "phi",
        "num_hidden_layers": 32,
        "hidden_size": 2560,
        "intermediate_size": 10240,
        "partial_rotary_factor": 0.4,
    },
    "llama-3-8b": LLAMA_LAYERS
    | {
        "model_type": "llama",
        "vocab_size": 128256,
        "max_position_embeddings": 8192,
        "rope_theta": 5e5,
    },
    "mixtral-8x7b": LLAMA_LAYERS | {"model_type": "mixtral", "max_position_embeddings": 32768},
    "opt-1.3b": {
        "model_type": "opt",
        "num_hidden_layers": 24,
        "hidden_size": 2048,
        "ffn_dim": 8192,
        "num_attention_heads": 32,
    },
}


def config_of(name: str, tiny: bool, **changes: object) -> Any:
    shape = SHAPES[name] | changes
    if tiny:
        shape |= {"vocab_size": 256, "num_hidden_layers": 2, "hidden_size": 160}
        shape |= {"num_attention_heads": 2}
        shape |= {key: 2 for key in ("num_key_value_heads",) if key in shape}
        shape |= {key: 128 for key in ("intermediate_size", "ffn_dim") if key in shape}
    return transformers.AutoConfig.for_model(**shape)


def build(config: Any, device: str, dtype: torch.dtype = torch.bfloat16) -> Any:
    with torch.device(device):
        return transformers.AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
