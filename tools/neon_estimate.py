"""Estimates with llvm-mca how near each NEON matrix loop comes to a Neoverse core's multiply-add peak.

    make neon-estimate

It models the instructions that Go's assembler emits, with every load served by the first-level cache.
Needs Go, and llvm-mc-19 and llvm-mca-19 (Debian package llvm-19).
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "internal/ukernel/product_gen_arm64.s"
MULTIPLY_ADD = re.compile(r"(fmla|sdot|smlal|smmla)2?\s")
ITERATIONS = 200


@dataclass(frozen=True)
class Loop:
    function: str
    rows: int
    vectors: int
    chains: int
    lines: range  # in SOURCE, from 1


def output_of(*command: str, text: str = "") -> str:
    environment = os.environ | {"GOOS": "linux", "GOARCH": "arm64", "CGO_ENABLED": "0"}
    done = subprocess.run(command, input=text, text=True, capture_output=True, env=environment, cwd=SOURCE.parent)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done.stdout or done.stderr  # go build lists on standard error


def loops() -> Iterator[Loop]:
    """A loop runs from the generator's comment to the first branch back to a label above that."""
    function, labels = "", set[str]()
    opened: tuple[int, int, int, int] | None = None
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if line.startswith("TEXT"):
            labels = set()
        elif found := re.search(r"inner loop (\w+) of (\d+) rows by (\d+) vectors in (\d+) chains", line):
            function = found[1]
            opened = int(found[2]), int(found[3]), int(found[4]), number
        elif line.endswith(":") and not opened:
            labels.add(line[:-1])
        elif opened and line.rpartition(" ")[2] in labels:
            yield Loop(function, *opened[:3], range(opened[3], number + 1))
            opened = None


def machine_code() -> dict[int, bytes]:
    """Returns the bytes that each line of SOURCE assembles to."""
    code = defaultdict[int, bytes](bytes)
    for symbol in re.split(r"\n(?=\S)", output_of("go", "build", "-asmflags=-S", ".")):
        dump = re.findall(r"^\t0x[0-9a-f]+((?: [0-9a-f]{2}(?= )){1,16})  ", symbol, re.MULTILINE)
        body = bytes.fromhex("".join(dump))
        places = re.findall(rf"^\t0x([0-9a-f]+) \d+ \(.*{re.escape(SOURCE.name)}:(\d+)\)", symbol, re.MULTILINE)
        offsets = [int(offset, 16) for offset, _ in places] + [len(body)]
        for i, (_, line) in enumerate(places):
            code[int(line)] += body[offsets[i] : offsets[i + 1]]
    return code


def disassemble(code: bytes) -> list[str]:
    listing = output_of(
        "llvm-mc-19", "-triple=aarch64", "-mattr=+dotprod,+i8mm", "--disassemble", text=" ".join(map(hex, code))
    )
    instructions = [line.strip() for line in listing.splitlines() if not line.strip().startswith(".")]
    if not code or 4 * len(instructions) != len(code):
        sys.exit(f"{len(code)} bytes gave {len(instructions)} instructions")
    return instructions


def simulate(instructions: list[str]) -> dict[str, float]:
    core = "neoverse-n2" if any(line.startswith("smmla") for line in instructions) else "neoverse-n1"
    command = "llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={ITERATIONS}", "-json"
    return dict(json.loads(output_of(*command, text="\n".join(instructions)))["CodeRegions"][0]["SummaryView"])


def table_row(loop: Loop, code: dict[int, bytes]) -> str:
    instructions = disassemble(b"".join(code[line] for line in loop.lines))
    products = list(filter(MULTIPLY_ADD.match, instructions))
    cycles = simulate(instructions)["TotalCycles"] / ITERATIONS
    least = simulate(products)["BlockRThroughput"]  # if only their ports set the pace
    kind = products[0].split()[0].upper().removesuffix("2")
    return (
        f"| `{loop.function}` | {loop.rows}x{loop.vectors} | {loop.chains} | {len(instructions)} "
        f"| {len(products)} {kind} | {cycles:.1f} | {least / cycles:.0%} |"
    )


def main() -> None:
    found, code = list(loops()), machine_code()
    if not found:
        sys.exit(f"{SOURCE} marks no inner loop")
    print("| micro-kernel | rows x vectors | chains | instructions | multiply-adds | cycles | share of peak |")
    print("|---|---|---|---|---|---|---|")
    for loop in sorted(found, key=lambda loop: (loop.function, -loop.vectors, -loop.rows)):
        print(table_row(loop, code), flush=True)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing\n\n{__doc__}")
