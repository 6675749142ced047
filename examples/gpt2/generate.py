"""Generates text with GPT-2 on a JAX platform, and checks the tokens against JAX's CPU backend."""

import argparse
import sys
from pathlib import Path

import jax
import model
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best way to write a compiler is")
    parser.add_argument(
        "--platform", default="refcpu", help="the name that JAX knows the plugin by"
    )
    parser.add_argument("--tokens", type=int, default=20, help="how many to generate")
    parser.add_argument(
        "--model", default="distilbert/distilgpt2", help="a GPT-2 on Hugging Face, or a folder"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    devices = [jax.devices(platform)[0] for platform in (arguments.platform, "cpu")]
    folder = Path(arguments.model)
    if not folder.is_dir():
        files = ["model.safetensors", "tokenizer.json"]
        folder = Path(snapshot_download(arguments.model, allow_patterns=files))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    weights = {
        name.removeprefix("transformer."): array
        for name, array in load_file(folder / "model.safetensors").items()
        if not name.endswith(".attn.bias")  # A causal mask, which the model makes for itself.
    }

    prompt = tokenizer.encode(arguments.prompt).ids
    outputs = []
    for device in devices:
        with jax.default_device(device):
            outputs.append(
                model.generate(jax.device_put(weights, device), prompt, arguments.tokens)
            )
        print(f"{device.platform}: {tokenizer.decode(prompt + outputs[-1])!r}")
    same = outputs[0] == outputs[1]
    print(f"the {arguments.tokens} tokens are the same" if same else "THE TOKENS DIFFER")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
