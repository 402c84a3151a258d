#!/usr/bin/env python3
"""Fails if a log of `cruller-sim --forms` holds a form that has neither a witness nor a cited source.

The driver and the virtual GPU share gen/, so they could share a misreading of the manuals. A form is safe from
that if a driver that runs on silicon was seen to use it (tests/forms/DRIVER.txt), or if tests/forms/cited.txt
names a source that states it.
"""

import argparse
import re
import sys
from pathlib import Path

LISTS = Path(__file__).resolve().parent.parent / "tests/forms"
CITED = LISTS / "cited.txt"


def cited_patterns() -> list[re.Pattern[str]]:
    """Each paragraph is a comment that names the source, then regular expressions for whole forms."""
    patterns = []
    for paragraph in CITED.read_text().strip().split("\n\n"):
        if not paragraph.startswith("# "):
            sys.exit(f"{CITED}: this names no source:\n{paragraph}")
        patterns += [re.compile(line) for line in paragraph.splitlines() if not line.startswith("#")]
    return patterns


def forms_in(paths: list[Path]) -> set[str]:
    return {form for path in paths for form in path.read_text().splitlines()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG")
    logs = parser.parse_args().logs
    if missing := [str(log) for log in logs if not log.is_file()]:
        parser.error(f"there is no {', '.join(missing)}")
    used = forms_in(logs)
    if not used:
        sys.exit("The logs are empty: nothing ran.")
    unseen = used - forms_in([path for path in LISTS.glob("*.txt") if path != CITED])
    patterns = cited_patterns()
    unknown = sorted(form for form in unseen if not any(pattern.fullmatch(form) for pattern in patterns))
    for form in unknown:
        print(f"no witness and no source: {form}")
    print(
        f"{len(used)} forms: {len(used) - len(unseen)} witnessed, {len(unseen) - len(unknown)} cited, {len(unknown)} unknown"
    )
    return 1 if unknown else 0


if __name__ == "__main__":
    sys.exit(main())
