"""Has TensorFlow Lite answer a drawn case, in a child process since it may crash or hang."""

import io
import json
import os
import pickle
import signal
import traceback
from typing import Any

import numpy as np

import record_case
from record_case import Answers, Arrays
from suite.draw import Draw, Recipe

Files = dict[str, bytes]
PATIENCE_SECONDS = 20


def ask(draw: Draw) -> tuple[str, Answers]:
    """Also gives the main graph's tensors the shapes that TensorFlow Lite finds, as a converter would."""
    model, refusal = draw.file.serialize(), ""
    for kernel_set in draw.kernel_sets:
        try:
            interpreter = record_case.open_model(model, kernel_set)
            answers = [record_case.invoke(interpreter, draw.feeds[i], first=i == 0) for i in range(draw.steps)]
        except (RuntimeError, ValueError) as error:
            refusal = str(error)
            continue
        for detail in interpreter.get_tensor_details():
            if detail["index"] < len(draw.table.tensors):
                draw.table.tensors[detail["index"]].shape = detail["shape"].tolist()
        return kernel_set, answers
    raise record_case.RecordingError(refusal)


def tolerance(recipe: Recipe, draw: Draw, wants: Arrays) -> float:
    if wants[0].dtype.kind not in "fc":
        return draw.steps_off
    if recipe.exact:
        return 0
    sizes = np.concatenate([np.abs(want[np.isfinite(want)]).astype(np.float64) for want in wants] + [np.zeros(1)])
    rounding = 2e-3 if wants[0].dtype == np.float16 else 2e-5
    return float(f"{1e-6 + rounding * sizes.mean() + draw.slack * sizes.max():.3g}")


def npz(arrays: Arrays) -> bytes:
    np.savez(file := io.BytesIO(), *arrays)
    return file.getvalue()


def case_files(recipe: Recipe, seed: str) -> Files:
    draw = Draw(recipe.operator, recipe.scheme, seed)
    recipe.build(draw)
    kernel_set, answers = ask(draw)
    spec = {
        "about": f"drawn from the seed {seed}",
        "ops": sorted(draw.file.operators),
        "oracle": kernel_set,
        "outputs": [{"atol": tolerance(recipe, draw, list(wants))} for wants in zip(*answers, strict=True)],
    }
    files = {"model.tflite": draw.file.serialize(), "case.json": json.dumps(spec).encode()}
    for step, wants in enumerate(answers):
        files |= {f"input{step}.npz": npz(draw.feeds[step]), f"expected{step}.npz": npz(wants)}
    return files


def answer(recipe: Recipe, seed: str) -> Files | str:
    """Returns the files of a case, or why there are none."""
    read_end, write_end = os.pipe()
    if (child := os.fork()) == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        signal.alarm(PATIENCE_SECONDS)
        reply: Any
        try:
            reply = case_files(recipe, seed)
        except record_case.RecordingError as error:
            reply = str(error)
        except BaseException:  # the child must never return into its parent's loop
            reply = traceback.format_exc(-2)
        with open(write_end, "wb") as sink:
            pickle.dump(reply, sink)
        os._exit(0)
    os.close(write_end)
    with open(read_end, "rb") as source:
        data = source.read()
    result: Files | str = pickle.loads(data) if os.waitpid(child, 0)[1] == 0 else "TensorFlow Lite crashed"
    return result
