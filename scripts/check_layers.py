#!/usr/bin/env python3
"""Checks that folders include each other only as the table in docs/architecture.md says.

A folder may use the others in its row, those under "Uses", and all that they may use. A test may also use
the rest of its top folder, and the utests' harness.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

SUFFIXES = {".c", ".cl", ".cpp", ".h", ".hpp"}
LLVM_FOLDER = "backend/frontend/"


def read_table(page: str) -> dict[str, set[str]]:
    """Gives each folder all that it may include."""
    allowed: dict[str, set[str]] = {}
    section = page.partition("\n## Folders\n")[2].partition("\n## ")[0]
    for first, uses in re.findall(r"^\| (`.*?) \|.*\|(.*)\|$", section, re.MULTILINE):
        folders = re.findall(r"`(.+?)`", first)
        used = set(re.findall(r"`(.+?)`", uses)) | (set(allowed) if "all of the above" in uses else set())
        allowed |= {folder: used | set(folders) for folder in folders}
    for middle, its_uses in allowed.items():
        for uses in allowed.values():
            if middle in uses:
                uses |= its_uses
    return allowed


def violations(root: Path) -> Iterator[str]:
    allowed = read_table((root / "docs/architecture.md").read_text())
    if not allowed:
        yield "docs/architecture.md has no table of folders"

    def folder_of(file: Path, folders: Iterable[str]) -> str:
        name = os.path.relpath(file, root)
        return max((folder for folder in folders if name.startswith(folder)), key=len, default="")

    tops = [top for top in root.iterdir() if top.is_dir() and not top.name.startswith((".", "build"))]
    for file in sorted(file for top in tops for file in top.rglob("*") if file.suffix in SUFFIXES):
        name, folder = file.relative_to(root), folder_of(file, allowed)
        if not folder:
            yield f"{name}: its folder is not in the table"
            continue
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE):
            if header.startswith(("llvm/", "llvm-c/", "clang/")) and folder != LLVM_FOLDER:
                yield f"{name}: only {LLVM_FOLDER} may include {header}"
            places = (base / header for base in (file.parent, root, root / "include"))
            target = next(filter(Path.is_file, places), None)
            serves_a_test = "tests" in name.parts and header.startswith(
                (f"{name.parts[0]}/", "utests/harness/")
            )
            if not target or serves_a_test:
                continue
            # "Uses" may name a part of a folder, which has no row of its own.
            if folder_of(target, {*allowed, *allowed[folder]}) not in allowed[folder]:
                yield f"{name}: {folder} may not include {header}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parent.parent)
    root = parser.parse_args().root
    if not (root / "docs/architecture.md").is_file():
        parser.error(f"{root} has no docs/architecture.md")
    found = list(violations(root))
    for line in found:
        print(line)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
