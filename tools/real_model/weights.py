"""Fetch a small Llama-style chat model from Hugging Face, and write it as GGUF for llama.cpp."""

import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  It teaches numpy the bfloat16 that the weights are stored in.
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

from tools.broker.jars import CACHE

SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
    "rope_freq_base": "rope_theta",
}


def smollm(name):
    target = CACHE / f"{name.rpartition('/')[2]}.gguf"
    if not target.exists():
        CACHE.mkdir(exist_ok=True)
        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        _convert(Path(snapshot_download(name, allow_patterns=files)), target.with_suffix(".part"))
        target.with_suffix(".part").rename(target)
    return target


def _convert(folder, target):
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    for field, key in SIZES.items():
        getattr(writer, f"add_{field}")(config[key])
    _add_vocabulary(writer, folder)

    head_size = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, stored in load_file(folder / "model.safetensors").items():
        name, weights = names.get_name(key, try_suffixes=(".weight",)), stored.astype("float32")
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            # transformers rotates the two halves of a head; llama.cpp rotates neighbouring rows.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.transpose(0, 2, 1, 3).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim > 1 else "F32"]
        writer.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)
    for step in ("header", "kv_data", "tensors"):
        getattr(writer, f"write_{step}_to_file")()
    writer.close()


def _add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    control = {added["id"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[n] for n in range(len(by_id))])
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if n in control else "NORMAL"] for n in range(len(by_id))]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
