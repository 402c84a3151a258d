"""The checks in scripts/ fail when they should, and the scripts answer before they start work."""

import shutil
import sys
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, run

TABLE = """
## Folders

| Folder | Job | Uses |
| --- | --- | --- |
| `low/` | | |
| `middle/` | | `low/` |
| `high/` | | `middle/` |
| `apart/` | | |
"""


@pytest.mark.parametrize(
    "file, header, complaint",
    [
        ("high/a.cpp", "low/a.hpp", ""),
        ("low/a.cpp", "high/a.hpp", "low/ may not include high/a.hpp"),
        ("apart/a.cpp", "../low/a.hpp", "apart/ may not include"),
        ("high/a.cpp", "llvm/IR/Module.h", "only backend/frontend/"),
        ("new/a.cpp", "vector", "not in the table"),
    ],
)
def test_check_layers(tmp_path: Path, file: str, header: str, complaint: str) -> None:
    files = {"docs/architecture.md": TABLE, "low/a.hpp": "", "high/a.hpp": "", file: f'#include "{header}"\n'}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = run(sys.executable, ROOT / "scripts/check_layers.py", tmp_path, status=1 if complaint else 0)
    assert complaint in result.stdout


@pytest.mark.parametrize("status, result", [(0, "pass"), (86, "fault"), (124, "timeout"), (139, "crash")])
@pytest.mark.parametrize("name", ["utest@only", "api@clgetplatformids"])
def test_conformance_counts_a_mishap_after_the_verdict(
    tmp_path: Path, name: str, status: int, result: str
) -> None:
    programs = {
        "utest_run": "echo only",
        "cruller-sim": f"""[ "$3" = true ] && exit
            printf 'only()    [SUCCESS]\\nPIGLIT: {{"result": "pass" }}\\n'
            exit {status}""",
    }
    (tmp_path / "bin").mkdir()
    for program, text in programs.items():
        (tmp_path / "bin" / program).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / "bin" / program).chmod(0o755)
    (tmp_path / "cruller.icd").touch()
    arguments = ["cruller", "--build", tmp_path, "--match", f"^{name}$"]
    finished = run(ROOT / "scripts/conformance.py", *arguments, status=0 if result == "pass" else 1)
    assert f": 1 {result}" in finished.stdout


@pytest.fixture
def scripts(tmp_path: Path) -> Path:
    """A copy that has no packages to install, and whose build only fails."""
    copy = shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    for group in (copy / "packages").iterdir():
        group.write_text("")
    (copy / "build").write_text("#!/bin/sh\nexit 99\n")
    return copy


@pytest.mark.parametrize(
    "name", ["applications", "families", "fuzz", "fuzz-parsers", "lint", "package", "run", "sanitize", "test"]
)
def test_help_comes_at_once(scripts: Path, name: str) -> None:
    assert run(scripts / name, "--help").stdout.lower().startswith(f"usage: scripts/{name} ")


@pytest.mark.parametrize(
    "command, hint",
    [
        ("applications nothing", "not one of"),
        ("applications --build nowhere", "there is no"),
        ("applications --build BUILD --gpu nothing", "nothing"),
        ("families --suite nothing", "invalid choice"),
        ("families --jobs 0", "positive"),
        ("families --build BUILD nothing", "nothing"),
        ("fuzz 0", "Usage"),
        ("fuzz-parsers soon", "Usage"),
        ("lint nothing", "There is no"),
        ("conformance.py cruller", "there is no"),
        ("conformance.py cruller --match (", "regular expression"),
        ("conformance.py cruller --forms nowhere/forms", "cannot write"),
        ("conformance.py cruller --build BUILD --gpu nothing", "nothing"),
        ("check_layers.py nowhere", "has no"),
        ("compare.py intel --chart nowhere/chart.svg", "cannot write"),
    ],
)
def test_bad_arguments_are_explained_at_once(scripts: Path, command: str, hint: str) -> None:
    name, *words = command.split()
    words = [str(BUILD) if word == "BUILD" else word for word in words]
    assert hint in run(scripts / name, *words, status=2, cwd=scripts).stderr
