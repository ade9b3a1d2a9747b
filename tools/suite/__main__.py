"""Draws cases for every operator and scheme, and records TensorFlow Lite's answers in one archive per family.

    PYTHONPATH=tools python -m suite --out models/cases

Needs TensorFlow 2.19.1. A case depends on the seed and its own name alone.
"""

import argparse
import importlib
import re
import sys
from pathlib import Path

import record_case
from suite import archive, oracle
from suite.draw import RECIPES, Recipe

FAMILIES = ["elementwise", "reductions", "movement", "indexing", "layers", "recurrent", "signals", "control"]
ATTEMPTS = 6  # TensorFlow Lite refuses some combinations of options


def draw_case(recipe: Recipe, name: str, seed: int) -> oracle.Files:
    """Returns no files, and says why, if TensorFlow Lite answers none of the attempts."""
    for attempt in range(ATTEMPTS):
        reply = oracle.answer(recipe, f"{seed}:{name}:{attempt}")
        if not isinstance(reply, str):
            return {f"{name}/{file}": data for file, data in reply.items()}
    print(f"no answer for {name}: {' '.join(str(reply).split())}", file=sys.stderr)
    return {}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the archives")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--each", type=int, default=1, help="cases for each operator and scheme")
    parser.add_argument("--filter", type=re.compile, default="", help="draws only where family/operator/recipe matches")
    args = parser.parse_args()
    record_case.runtime()  # imported once here, and not in every child
    unanswered = 0
    for family in FAMILIES:
        importlib.import_module(f"suite.{family}")
        chosen = [r for r in RECIPES if r.family == family and args.filter.search(f"{family}/{r.name}")]
        cases = [draw_case(r, f"{r.name}_{i}", args.seed) for r in chosen for i in range(args.each)]
        unanswered += cases.count({})
        if any(cases):
            archive.write(args.out / f"{family}.zip", {name: data for case in cases for name, data in case.items()})
            print(f"{family}: {sum(map(bool, cases))} cases from the seed {args.seed}", flush=True)
    return 1 if unanswered else 0


if __name__ == "__main__":
    sys.exit(main())
