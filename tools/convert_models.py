"""Converts trained PyTorch models with litert-torch and ai-edge-quantizer, and records LiteRT's answers as cases.

    python tools/convert_models.py --picture photo.jpg --sound speech.wav --out converted
    tfl-run conform converted

Needs litert-torch, ai-edge-quantizer, ai-edge-litert, transformers and timm, and downloads the weights from
Hugging Face. litert-torch 0.10 needs jax below 0.12.1 to convert GELU.
The sound is 16-bit mono at 16 kHz. Cases that exist already are left as they are.
"""

import argparse
import os
import re
import sys
import tempfile
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import litert_torch
import numpy as np
import timm
import torch
import transformers
from ai_edge_quantizer import quantizer, recipe
from PIL import Image

import record_case
from record_case import Arrays

# The last part of a case's name, and the quantizer's recipe for it.
RECIPES = {
    "dynamic8": "dynamic_wi8_afp32",
    "weights8": "weight_only_wi8_afp32",
    "blocks4": "dynamic_wi4b32_afp32",
    "hadamard4": "dynamic_wi4c_hr_afp32",
    "int8": "static_wi8_ai8",
    "int16": "static_wi8_ai16",
}
SENTENCE = "A small interpreter runs this sentence through six layers of attention."
SAMPLE_RATE = 16000
# What padding takes off an attention score. The usual 3e38 would leave static quantization no steps for the rest.
MASK_PENALTY = 30

Example = tuple[Any, list[Any]]  # a module, and its arguments


class Applied(torch.nn.Module):  # type: ignore[misc]
    """Calls a network through a function, which picks its arguments and its one result."""

    def __init__(self, network: Any, call: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.call = network, call

    def forward(self, *arguments: Any) -> Any:
        return self.call(self.network, *arguments)


def resnet18(args: argparse.Namespace) -> Example:
    network = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    return network, [transform(Image.open(args.picture).convert("RGB"))[None]]


def minilm(_: argparse.Namespace) -> Example:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokens = tokenizer(SENTENCE, padding="max_length", max_length=128, return_tensors="pt")

    def embed(network: Any, ids: Any, mask: Any) -> Any:
        weights = mask.float()
        penalties = (weights[:, None, None] - 1) * MASK_PENALTY
        states = network(input_ids=ids, attention_mask=penalties).last_hidden_state
        return torch.nn.functional.normalize((states * weights[..., None]).sum(1))

    network = transformers.AutoModel.from_pretrained(name)
    return Applied(network, embed), [tokens.input_ids.int(), tokens.attention_mask.int()]


def whisper(args: argparse.Namespace) -> Example:
    """The encoder, and the decoder as far as the scores of the first word."""
    name = "openai/whisper-tiny"
    with wave.open(str(args.sound)) as sound:
        if (sound.getsampwidth(), sound.getnchannels(), sound.getframerate()) != (2, 1, SAMPLE_RATE):
            sys.exit(f"{args.sound} is not 16-bit mono at 16 kHz")
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 32768
    processor = transformers.AutoProcessor.from_pretrained(name)
    features = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    prompt = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    ids = torch.tensor([processor.tokenizer.convert_tokens_to_ids(prompt)], dtype=torch.int32)

    def score(network: Any, features: Any, ids: Any) -> Any:
        return network(input_features=features, decoder_input_ids=ids, use_cache=False).logits[:, -1]

    return Applied(transformers.WhisperForConditionalGeneration.from_pretrained(name), score), [features, ids]


def converted(module: Any, arguments: list[Any]) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.tflite")
        litert_torch.convert(module.eval(), tuple(arguments)).export(str(path))
        return path.read_bytes()


def quantized(model: bytes, feed: Arrays, recipe_name: str) -> bytes:
    job = quantizer.Quantizer(bytearray(model), getattr(recipe, recipe_name)())
    ranges = None
    if job.need_calibration:
        sample = {f"args_{i}": value for i, value in enumerate(feed)}
        ranges = job.calibrate({"serving_default": [sample]}, num_threads=1)
    return bytes(job.quantize(ranges, enable_progress_report=False).quantized_model)


def as_stored(model: bytes, feed: Arrays) -> Arrays:
    """Quantizes the floats that the model takes as integers."""
    stored = []
    for detail, value in zip(record_case.open_model(model, "builtin").get_input_details(), feed, strict=True):
        scale, zero = detail["quantization"]
        if scale:
            limits = np.iinfo(detail["dtype"])
            value = np.clip(np.round(value / scale) + zero, limits.min, limits.max)
        stored.append(value.astype(detail["dtype"]))
    return stored


def record_network(example: Callable[[argparse.Namespace], Example], args: argparse.Namespace) -> int:
    """Returns how many of the network's cases could not be made."""
    name, failures = example.__name__, 0
    wanted = [form for form in RECIPES if args.filter.search(f"{name}_{form}")]
    base = args.out / f"{name}_float"
    if not base.exists() and (wanted or args.filter.search(base.name)):
        module, arguments = example(args)
        feed = [argument.numpy() for argument in arguments]
        record_case.record(base, converted(module, arguments), [feed], f"{name}, from litert-torch")
    for form in wanted:
        if (folder := args.out / f"{name}_{form}").exists():
            continue
        feed = list(np.load(base / "input0.npz").values())
        try:
            model = quantized((base / "model.tflite").read_bytes(), feed, RECIPES[form])
            record_case.record(folder, model, [as_stored(model, feed)], f"{name}, with the recipe {RECIPES[form]}")
        except (record_case.RecordingError, RuntimeError, ValueError) as error:
            print(f"no case for {folder.name}: {error}", file=sys.stderr)
            failures += 1
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--picture", type=Path, required=True)
    parser.add_argument("--sound", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the cases")
    parser.add_argument("--filter", type=re.compile, default="", help="makes only the cases whose names match")
    args = parser.parse_args()
    torch.set_num_threads(1)
    record_case.choose_runtime("litert")
    return min(1, sum(record_network(example, args) for example in (resnet18, minilm, whisper)))


if __name__ == "__main__":
    sys.exit(main())
