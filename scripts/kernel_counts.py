#!/usr/bin/python3 -B
"""Fails if one of our kernels needs more instructions, sends or spills than tests/expected/counts.tsv says."""

import argparse
import csv
import sys
from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

from comparison.compilers import Counts, Program, build_with_cruller
from comparison.running import ROOT, Failure

# One with neither split sends nor 64-bit types, one with both, and one that has lost the types again.
GPUS = ["hsw", "skl", "icl"]
SOURCES = [ROOT / "src/gpu/transfer.cl", *sorted((ROOT / "kernels/benchmark").glob("*.cl"))]
COLUMNS = [field.name for field in fields(Counts)]

Table = dict[tuple[str, str], Counts]


def measure() -> Table:
    table = {}
    for gpu in GPUS:
        for path in SOURCES:
            for name, counts in build_with_cruller(Program(path, "", ROOT), gpu).kernels.items():
                table[gpu, f"{path.stem}.{name}"] = counts
    return table


def read(path: Path) -> Table:
    with path.open(newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        try:
            return {
                (row["gpu"], row["kernel"]): Counts(*(int(row[name]) for name in COLUMNS)) for row in rows
            }
        except (KeyError, TypeError, ValueError):
            raise Failure(f"{path} is not a table of gpu, kernel, {', '.join(COLUMNS)}") from None


def write(table: Table, path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["gpu", "kernel", *COLUMNS])
        writer.writerows([*key, *astuple(counts)] for key, counts in table.items())


def regressions(kept: Table, measured: Table) -> Iterator[str]:
    """Counts are compared for each work-item, so a wider kernel may be longer."""
    for gpu, kernel in sorted(kept.keys() - measured.keys()):
        yield f"{kernel} on {gpu}: counts are kept, but the kernel is gone"
    for (gpu, kernel), now in measured.items():
        if (before := kept.get((gpu, kernel))) is None:
            yield f"{kernel} on {gpu}: no counts are kept"
            continue
        for name in ["instructions", "sends", "spill_messages"]:
            old, new = getattr(before, name), getattr(now, name)
            if new * before.simd > old * now.simd:
                yield f"{kernel} on {gpu}: {name} went from {old} at SIMD{before.simd} to {new} at SIMD{now.simd}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrite", action="store_true", help="keep today's counts instead")
    parser.add_argument("--file", type=Path, default=ROOT / "tests/expected/counts.tsv", help="another table")
    arguments = parser.parse_args()
    if arguments.rewrite:
        write(measure(), arguments.file)
    elif found := list(regressions(read(arguments.file), measure())):
        sys.exit(
            "\n".join([*found, "If that is the price of a gain, run scripts/kernel_counts.py --rewrite."])
        )


if __name__ == "__main__":
    try:
        main()
    except (Failure, OSError) as error:
        sys.exit(f"kernel_counts.py: {error}")
