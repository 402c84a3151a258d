#!/usr/bin/env python3
"""Fails if a log of `cruller-sim --forms` holds a form that has neither a witness nor a cited source.

The driver and the virtual GPU share gen/, so they could share a misreading of the manuals. A form is safe from
that if a driver that runs on silicon was seen to use it on the same generation
(tests/forms/GENERATION/DRIVER.txt), or if tests/forms/cited.txt names a source that states it.
"""

import argparse
import re
import sys
from pathlib import Path

LISTS = Path(__file__).resolve().parent.parent / "tests/forms"
CITED = LISTS / "cited.txt"
FAMILIES = {
    "gen7": ("ivb", "byt"),
    "gen7.5": ("hsw",),
    "gen8": ("bdw", "chv"),
    "gen9": ("skl", "kbl", "cfl", "bxt", "glk"),
    "gen11": ("icl", "ehl"),
}
GENERATIONS = {family: generation for generation, families in FAMILIES.items() for family in families}


def cited_patterns(generation: str) -> list[re.Pattern[str]]:
    """A paragraph is a comment that names the source, `on` and its generations, then regular expressions."""
    patterns: list[re.Pattern[str]] = []
    for paragraph in CITED.read_text().strip().split("\n\n")[1:]:
        lines = [line for line in paragraph.splitlines() if not line.startswith("#")]
        word, *generations = lines[0].split() if lines else [""]
        if not paragraph.startswith("# ") or word != "on" or not set(generations) <= set(FAMILIES):
            sys.exit(f"{CITED}: this does not name its source and then its generations:\n{paragraph}")
        if generation in generations:
            patterns += [re.compile(line) for line in lines[1:]]
    return patterns


def forms_in(paths: list[Path]) -> set[str]:
    return {form for path in paths for form in path.read_text(errors="replace").splitlines()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG")
    parser.add_argument("--gpu", default="skl", metavar="NAME", help="the GPU that the logs are from")
    options = parser.parse_args()
    logs = options.logs
    if not (generation := GENERATIONS.get(options.gpu.partition("-")[0])):
        parser.error(f"{options.gpu} is none of {', '.join(GENERATIONS)}")
    if missing := [str(log) for log in logs if not log.is_file()]:
        parser.error(f"there is no {', '.join(missing)}")
    used = forms_in(logs)
    if not used:
        sys.exit("The logs are empty: nothing ran.")
    unseen = used - forms_in(list((LISTS / generation).glob("*.txt")))
    patterns = cited_patterns(generation)
    unknown = sorted(form for form in unseen if not any(pattern.fullmatch(form) for pattern in patterns))
    for form in unknown:
        print(f"no witness and no source: {form}")
    print(
        f"{len(used)} forms: {len(used) - len(unseen)} witnessed, {len(unseen) - len(unknown)} cited, {len(unknown)} unknown"
    )
    return 1 if unknown else 0


if __name__ == "__main__":
    sys.exit(main())
