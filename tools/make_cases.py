"""Builds the project's own conformance cases in models/cases, and records TensorFlow Lite's answers.

    python tools/make_cases.py [NAME...]

Needs TensorFlow 2.19 and numpy. Weights and inputs are seeded by each case's name.
"""

import argparse
import json
import shutil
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

# name: the operator, input shape, schemes.
MOVES: dict[str, tuple[Callable[[Tensor], Tensor], Shape, str]] = {
    "space_to_depth": (lambda x: tf.nn.space_to_depth(x, 2), (1, 6, 22, 3), "f32 i8"),
    "depth_to_space": (lambda x: tf.nn.depth_to_space(x, 3), (2, 3, 7, 9), "f32 i8"),
    "space_to_batch": (lambda x: tf.space_to_batch(x, [2, 3], [[1, 0], [0, 2]]), (1, 5, 7, 5), "f32 i64"),
    "batch_to_space": (lambda x: tf.batch_to_space(x, [2, 2], [[0, 1], [2, 0]]), (4, 3, 9, 2), "i32 i8"),
    "broadcast_to": (lambda x: tf.broadcast_to(x, [2, 5, 3, 17]), (5, 1, 17), "f32 i32"),
    "reshape": (lambda x: tf.reshape(x, [-1, 15]), (3, 5, 4), "i32"),
    "transpose": (lambda x: tf.transpose(x, [0, 3, 1, 2]), (1, 5, 7, 18), "f32 i8"),
    "pad": (lambda x: tf.pad(x, [[0, 0], [1, 2], [3, 0], [0, 1]]), (1, 4, 9, 3), "f32"),
    "mirror_pad": (lambda x: tf.pad(x, [[2, 1], [1, 3]], "REFLECT"), (5, 19), "i32"),
    "strided_slice": (lambda x: x[1:, ::-1, 1::2], (3, 5, 21), "f32"),
    "tile": (lambda x: tf.tile(x, [2, 1, 3]), (2, 3, 7), "i64"),
}


@dataclass(frozen=True)
class Recipe:
    name: str
    about: str
    build: Callable[[np.random.Generator], bytes]
    shapes: tuple[Shape, ...]  # of the input, for each invocation


def convert(function: Callable[[Tensor], Any], shape: Shape, scheme: str, generator: np.random.Generator) -> bytes:
    """The schemes i32 and i64 are plain integers. The rest are forms of a float32 function."""
    spec = tf.TensorSpec(shape, {"i32": tf.int32, "i64": tf.int64}.get(scheme, tf.float32), "input")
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
            yield Recipe(f"networks/{name}_{scheme}", about, partial(build_network, name, shape, scheme), (shape,) * 2)
    for name, (move, shape, schemes) in MOVES.items():
        for scheme in schemes.split():
            about = f"{name} of {list(shape)}"
            yield Recipe(f"moves/{name}_{scheme}", about, partial(convert, move, shape, scheme), (shape,))
    for name in ("upscaler_f32", "upscaler_i8"):
        shapes = (1, 9, 13, 3), (1, 1, 2, 3)
        yield Recipe(f"networks/{name}", "the trained upscaler, at two sizes", partial(read_model, name), shapes)


def draw(shape: Shape, dtype: Any, generator: np.random.Generator) -> Any:
    """Unlike the recorder's inputs, these take both signs and fill every byte of an integer."""
    if np.dtype(dtype).kind == "f":
        return generator.uniform(-1, 1, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def make(recipe: Recipe) -> dict[str, Any]:
    generator = np.random.default_rng(zlib.crc32(recipe.name.encode()))
    model = recipe.build(generator)
    dtype = record_case.open_model(model, "builtin").get_input_details()[0]["dtype"]
    folder = MODELS / "cases" / recipe.name
    shutil.rmtree(folder, ignore_errors=True)
    spec = record_case.record(folder, model, [[draw(shape, dtype, generator)] for shape in recipe.shapes], recipe.about)
    if recipe.name.startswith("moves/"):  # a move keeps the bits of floats too
        spec["outputs"] = [{"atol": 0}]
        (folder / "case.json").write_text(json.dumps(spec) + "\n")
    return spec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="remake only the cases whose path holds one")
    names = parser.parse_args().names or [""]
    chosen = [recipe for recipe in recipes() if any(name in recipe.name for name in names)]
    if not chosen:
        parser.error(f"no case is named like {' or '.join(names)}")
    for recipe in chosen:
        spec = make(recipe)
        print("recorded", recipe.name, "from the", spec["oracle"], "kernels:", *spec["ops"], flush=True)


if __name__ == "__main__":
    main()
