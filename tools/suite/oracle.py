"""Has TensorFlow Lite answer a drawn case, in a child process since it may crash or hang."""

import io
import json
import os
import pickle
import signal
import traceback

import numpy as np

import record_case
from record_case import Answers, Arrays
from suite.draw import Draw, Recipe

Files = dict[str, bytes]
Reply = Files | str  # a case, or why there is none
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


def attempt(recipe: Recipe, seed: str) -> Reply:
    signal.alarm(PATIENCE_SECONDS)
    try:
        return case_files(recipe, seed)
    except record_case.RecordingError as error:
        return str(error)
    except Exception:
        return traceback.format_exc(-2)


def answer(recipe: Recipe, seeds: list[str]) -> list[Reply]:
    """One child answers all the seeds, since a fork costs more than a case. After a crash each gets its own."""
    read_end, write_end = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            with open(write_end, "wb") as sink:
                pickle.dump([attempt(recipe, seed) for seed in seeds], sink)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(write_end)
    with open(read_end, "rb") as source:
        data = source.read()
    if os.waitpid(child, 0)[1] == 0:
        return list(pickle.loads(data))
    if len(seeds) == 1:
        return ["TensorFlow Lite crashed"]
    return [answer(recipe, [seed])[0] for seed in seeds]
