"""Times tfl-run beside the real TensorFlow Lite, in turns, and prints a Markdown table.

    python tools/bench_peer.py a.tflite a_input.npz b.tflite cases/ --threads 1,4 --chart speed.svg

A .npz or .npy is the input of the model before it; a model without one gets random input. A folder
stands for the conformance cases in it. The peer is the faster of XNNPACK and TFLite's builtin kernels.
A row whose outputs are wrong gets no speed-up, and makes the exit status 1.

Needs numpy, and tensorflow or ai-edge-litert; --runtime picks one where both are installed. Use an idle machine.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

import record_case
import speedup_chart

T = TypeVar("T")


class NoResult(Exception):
    """A row cannot be timed."""


@dataclass
class Entry:
    name: str
    path: Path  # a model, or a case's folder
    feed: Path | None = None


@dataclass(frozen=True)
class Timing:
    kernel_set: str
    peer_ms: float
    our_ms: float
    speedup: float


class Peer:
    """Runs TensorFlow Lite in another process, since it aborts on some models."""

    def __init__(self, runtime: str | None) -> None:
        self.runtime = runtime
        self.pool = self.start()

    def start(self) -> ProcessPoolExecutor:
        if self.runtime is None:
            return ProcessPoolExecutor(1)
        return ProcessPoolExecutor(1, initializer=record_case.choose_runtime, initargs=(self.runtime,))

    def ask(self, question: Callable[[], T]) -> T:
        try:
            return self.pool.submit(question).result()
        except BrokenProcessPool:
            self.pool = self.start()
            raise NoResult("TensorFlow Lite crashed") from None
        except (record_case.RecordingError, RuntimeError, ValueError, OSError, EOFError, zipfile.BadZipFile) as error:
            raise NoResult(str(error)) from None


def runtime_name() -> str:
    package = str(record_case.runtime().__name__).partition(".")[0]
    return f"{package} {sys.modules[package].__version__}"


def record(entry: Entry, folder: Path) -> None:
    """Makes a case of a model, so that both runtimes get the same input and ours can be judged."""
    model = entry.path.read_bytes()
    details = record_case.open_model(model, "builtin").get_input_details()
    generator = np.random.default_rng(0)
    if entry.feed:
        feed = record_case.read_feed(entry.feed, details)
    else:
        feed = [record_case.random_input(detail, generator) for detail in details]
    record_case.record(folder, model, [feed], entry.name)


def time_peer(case: Path, kernel_set: str, threads: int, seconds: float) -> float:
    lite = record_case.runtime()
    resolver = getattr(lite.OpResolverType, record_case.KERNEL_SETS[kernel_set])
    peer = lite.Interpreter(str(case / "model.tflite"), num_threads=threads, experimental_op_resolver_type=resolver)
    record_case.invoke(peer, record_case.read_feed(case / "input0.npz", peer.get_input_details()), first=True)
    invoke = peer._interpreter.Invoke  # without the Python wrapper's checks, which would count against it
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        invoke()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


@dataclass(frozen=True)
class Race:
    peer: Peer
    binary: Path
    seconds: float
    rounds: int

    def ours(self, threads: int, *args: str | Path) -> str:
        done = subprocess.run([self.binary, *args, "--threads", str(threads)], capture_output=True, text=True)
        if done.returncode:
            raise NoResult("tfl-run: " + (done.stdout or done.stderr).partition("\n")[0])
        return done.stdout

    def our_ms(self, case: Path, threads: int) -> float:
        files = case / "model.tflite", case / "input0.npz"
        return float(
            json.loads(self.ours(threads, "bench", *files, f"--seconds={self.seconds}", "--json"))["median_ms"]
        )

    def peer_ms(self, case: Path, threads: int, kernel_set: str) -> float:
        return self.peer.ask(partial(time_peer, case, kernel_set, threads, self.seconds))

    def faster_set(self, case: Path, threads: int) -> str:
        def trial(kernel_set: str) -> float:
            try:
                return self.peer_ms(case, threads, kernel_set)
            except NoResult:  # if both fail, the first round says why
                return math.inf

        return min("xnnpack", "builtin", key=trial)

    def run(self, case: Path, threads: int) -> Timing:
        """The speed-up is the median of each round's ratio, which a slow spell of the machine barely moves."""
        self.ours(threads, "conform", case)
        kernel_set = self.faster_set(case, threads)
        rounds = [(self.peer_ms(case, threads, kernel_set), self.our_ms(case, threads)) for _ in range(self.rounds)]
        peer, ours = (statistics.median(times) for times in zip(*rounds, strict=True))
        return Timing(kernel_set, peer, ours, statistics.median(p / o for p, o in rounds))


def find_entries(paths: list[Path]) -> list[Entry]:
    entries: list[Entry] = []
    for path in paths:
        if path.is_dir():
            cases = [
                spec.parent for spec in sorted(path.rglob("case.json")) if (spec.parent / "expected0.npz").exists()
            ]
            if not cases:
                raise ValueError(f"{path} holds no conformance case")
            entries += [Entry(case.resolve().name, case) for case in cases]
        elif not path.exists():
            raise ValueError(f"{path} does not exist")
        elif path.suffix not in (".npz", ".npy"):
            entries.append(Entry(path.resolve().parent.name if path.stem == "model" else path.stem, path))
        elif entries and entries[-1].path.is_file() and not entries[-1].feed:
            entries[-1].feed = path
        else:
            raise ValueError(f"{path} must follow the model whose input it is")
    names = [entry.name for entry in entries]
    for i, entry in enumerate(entries):
        if names.count(entry.name) > 1:
            entry.name = f"{entry.path} ({i + 1})"
    return entries


def print_row(*cells: object) -> None:
    print("|", " | ".join(" ".join(str(cell).split()).replace("|", r"\|") for cell in cells), "|", flush=True)


def race_entry(race: Race, entry: Entry, counts: list[int]) -> dict[int, float]:
    """Prints the entry's rows, and returns the speed-ups of those that have one."""
    speedups = {}
    with tempfile.TemporaryDirectory() as scratch:
        case = entry.path if entry.path.is_dir() else Path(scratch, "case")
        for threads in counts:
            try:
                if not case.exists():
                    race.peer.ask(partial(record, entry, case))
                t = race.run(case, threads)
            except NoResult as error:
                print_row(entry.name, threads, "", "", "", f"none: {error}")
            else:
                print_row(entry.name, threads, t.kernel_set, f"{t.peer_ms:.4g}", f"{t.our_ms:.4g}", f"{t.speedup:.2f}")
                speedups[threads] = t.speedup
    return speedups


def print_summary(speedups: speedup_chart.Speedups, threads: int) -> None:
    if rows := [(row[threads], name) for name, row in speedups.items() if threads in row]:
        mean, (worst, name) = statistics.geometric_mean(speedup for speedup, _ in rows), min(rows)
        print(f"- Threads {threads}: geometric mean {mean:.2f} of {len(rows)} rows; worst {worst:.2f} ({name}).")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def thread_counts(text: str) -> list[int]:
    return sorted({positive(part) for part in text.split(",")})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", type=Path, nargs="+", metavar="MODEL|INPUT|CASES")
    parser.add_argument("--threads", type=thread_counts, default=[1, 2], help="default 1,2")
    parser.add_argument("--seconds", type=float, default=0.3, help="of each turn (default 0.3)")
    parser.add_argument("--rounds", type=positive, default=3, help="turns that each runtime gets (default 3)")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw the speed-ups")
    parser.add_argument("--binary", type=Path, default=Path(__file__).resolve().parent.parent / "bin/tfl-run")
    parser.add_argument("--runtime", choices=record_case.RUNTIMES, help="the peer (default: the first installed)")
    args = parser.parse_intermixed_args()
    race = Race(Peer(args.runtime), args.binary.resolve(), args.seconds, args.rounds)
    try:
        entries = find_entries(args.paths)
        if not args.binary.is_file():
            raise ValueError(f"{args.binary} is missing: run make build")
        if args.chart and not args.chart.parent.is_dir():
            raise ValueError(f"the chart's folder {args.chart.parent} does not exist")
        peer_name = race.peer.ask(runtime_name)
    except (ValueError, NoResult) as error:
        parser.error(str(error))
    if hasattr(os, "getloadavg") and (load := os.getloadavg()[0]) > (os.cpu_count() or 1) - args.threads[-1] + 1:
        print(f"warning: the load is {load:.1f}; TFLite's threads can be 1000x slower on busy cores", file=sys.stderr)

    print(f"The peer is {peer_name}.\n")
    print("| model | threads | TFLite's kernels | TFLite ms | tfl ms | speed-up |\n|---|--:|---|--:|--:|--:|")
    speedups = {entry.name: row for entry in entries if (row := race_entry(race, entry, args.threads))}
    print()
    for threads in args.threads:
        print_summary(speedups, threads)
    if args.chart and speedups:
        args.chart.write_text(speedup_chart.draw(speedups), encoding="utf-8")
    return 0 if sum(map(len, speedups.values())) == len(entries) * len(args.threads) else 1


if __name__ == "__main__":
    sys.exit(main())
