"""Converts small whole networks, and records TensorFlow Lite's answers in models/cases/networks.zip.

    python tools/make_cases.py

Needs TensorFlow 2.19 and numpy. Weights and inputs are seeded by each case's name.
"""

import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import record_case
from case_networks import Networks, Tensor
from suite import archive

MODELS = Path(__file__).resolve().parent.parent / "models"
Shape = tuple[int, ...]

# name: what it holds, input shape, schemes. Sizes are odd, so that vector loops have tails.
NETWORKS: dict[str, tuple[str, Shape, str]] = {
    "mobilenet": ("inverted residual blocks and a classifier", (1, 21, 19, 3), "f32 f16 dynamic i8 i16"),
    "gated": ("hard-swish, squeeze-and-excite and swish", (1, 7, 9, 5), "f32 i8"),
    "segmenter": ("pools, dilated and transposed convolutions, a resize", (1, 10, 14, 3), "f32 dynamic i8"),
    "attention": ("layer norm, attention with four heads, GELU", (1, 7, 32), "f32 dynamic i8"),
    "lstm": ("an LSTM whose state carries over", (2, 3, 35), "f32 dynamic"),
    "loop": ("a WHILE whose rounds depend on the input", (3, 11), "f32"),
}


@dataclass(frozen=True)
class Recipe:
    name: str
    about: str
    build: Callable[[np.random.Generator], bytes]
    shapes: tuple[Shape, ...]  # of the input, for each invocation


def convert(function: Callable[[Tensor], Any], shape: Shape, scheme: str, generator: np.random.Generator) -> bytes:
    spec = tf.TensorSpec(shape, tf.float32, "input")
    traced = tf.function(function, autograph=False).get_concrete_function(spec)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], tf.Module())
    if scheme in ("f16", "dynamic", "i8", "i16"):
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if scheme == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if scheme in ("i8", "i16"):
        sets = tf.lite.OpsSet
        operators, dtype = {
            "i8": (sets.TFLITE_BUILTINS_INT8, tf.int8),
            "i16": (sets.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8, tf.int16),
        }[scheme]
        samples = [[generator.uniform(-1, 1, shape).astype(np.float32)] for _ in range(16)]
        converter.representative_dataset = lambda: samples
        converter.target_spec.supported_ops = [operators]
        converter.inference_input_type = converter.inference_output_type = dtype
    return bytes(converter.convert())


def build_network(name: str, shape: Shape, scheme: str, generator: np.random.Generator) -> bytes:
    return convert(getattr(Networks(generator), name), shape, scheme, generator)


def read_model(name: str, _: np.random.Generator) -> bytes:
    return (MODELS / f"{name}.tflite").read_bytes()


def recipes() -> Iterator[Recipe]:
    for name, (about, shape, schemes) in NETWORKS.items():
        for scheme in schemes.split():
            yield Recipe(f"{name}_{scheme}", about, partial(build_network, name, shape, scheme), (shape,) * 2)
    for name in ("upscaler_f32", "upscaler_i8"):
        shapes = (1, 9, 13, 3), (1, 1, 2, 3)
        yield Recipe(f"{name}", "the trained upscaler, at two sizes", partial(read_model, name), shapes)


def draw(shape: Shape, dtype: Any, generator: np.random.Generator) -> Any:
    """Unlike the recorder's inputs, these take both signs and fill every byte of an integer."""
    if np.dtype(dtype).kind == "f":
        return generator.uniform(-1, 1, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def make(recipe: Recipe, root: Path) -> None:
    generator = np.random.default_rng(zlib.crc32(f"networks/{recipe.name}".encode()))
    model = recipe.build(generator)
    dtype = record_case.open_model(model, "builtin").get_input_details()[0]["dtype"]
    feeds = [[draw(shape, dtype, generator)] for shape in recipe.shapes]
    spec = record_case.record(root / recipe.name, model, feeds, recipe.about)
    print("recorded", recipe.name, "from the", spec["oracle"], "kernels:", *spec["ops"], flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for recipe in recipes():
            make(recipe, Path(scratch))
        files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in Path(scratch).glob("*/*")}
    archive.write(MODELS / "cases" / "networks.zip", files)


if __name__ == "__main__":
    main()
