"""Downloads a SmolLM2 model and writes it with 8-bit weights in llama.cpp's format: MODEL FILE.

llama.cpp's own converter needs PyTorch and is not packaged with its server.
"""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the weights' bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

MODEL, DESTINATION = sys.argv[1:]


def fetch(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name))


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    path = fetch("tokenizer.json")
    fetch("tokenizer_config.json")
    tokenizer = json.loads(path.read_text(encoding="utf-8"))
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(path.parent, load_merges=True).add_to_gguf(writer)


def convert(destination: Path) -> None:
    config = json.loads(fetch("config.json").read_text(encoding="utf-8"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(destination, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    stored = safe_open(fetch("model.safetensors"), "numpy")
    for name in stored.offset_keys():
        weights = stored.get_tensor(name).astype(np.float32)
        if count := heads.get(name.split(".")[-2]):
            # Transformers pairs each head's two halves for rotation; llama.cpp pairs neighbours.
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        renamed = names[name.removesuffix(".weight")] + ".weight"
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(DESTINATION))
