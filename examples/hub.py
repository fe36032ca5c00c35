"""Finds the files of a pretrained model."""

from pathlib import Path

from huggingface_hub import snapshot_download

FILES = ["config.json", "tokenizer.json", "model*.safetensors", "model.safetensors.index.json"]


def find_model(name: str) -> Path:
    """The folder of that name, or else one with the files of that model on Hugging Face."""
    if Path(name).is_dir():
        return Path(name)
    return Path(snapshot_download(name, allow_patterns=FILES))
