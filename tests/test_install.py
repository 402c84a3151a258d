"""The installed tree, staged as a packager would and then moved."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, run

PREFIX = Path("/opt/cruller")


@pytest.fixture(scope="module")
def stage(tmp_path_factory: pytest.TempPathFactory) -> Path:
    stage = tmp_path_factory.mktemp("install") / "a stage"
    # Naming the one component spares install_manifest.txt, which may list a real installation.
    run("cmake", "--install", BUILD, "--component", "Unspecified", "--prefix", PREFIX, DESTDIR=stage)
    return stage


def test_it_works_when_moved(stage: Path, tmp_path: Path) -> None:
    library = Path((stage / "etc/OpenCL/vendors/cruller.icd").read_text().strip()).relative_to(PREFIX)
    tree = shutil.copytree(stage / PREFIX.relative_to("/"), tmp_path / "another place")
    environment = {"OCL_ICD_VENDORS": tree / library, "XDG_CACHE_HOME": tmp_path / "cache"}
    assert "Cruller" in run(tree / "bin/cruller-sim", tree / "bin/cruller-info", **environment).stdout
    assert "[SUCCESS]" in run(tree / "bin/utest_run", "compiler_half_dot", cwd=tmp_path, **environment).stdout
    benchmark = [tree / "bin/benchmark_run", "--once", "benchmark_launch_and_wait"]
    assert "[Result: " in run(*benchmark, cwd=tmp_path, **environment).stdout


def test_the_tools_do_not_name_the_checkout(stage: Path) -> None:
    # The driver does name it: like any program binary, those of its own kernels record where they were made.
    files = [*stage.rglob("libcruller-sim.so"), *stage.rglob("bin/cruller-*"), *stage.rglob("man?/*")]
    assert files
    assert [file.name for file in files if bytes(ROOT) + b"/" in file.read_bytes()] == []


def test_every_program_has_a_man_page_with_its_options(stage: Path) -> None:
    programs = list(stage.rglob("bin/*"))
    assert programs
    for program in programs:
        (page,) = stage.rglob(f"man1/{program.name}.1")
        assert r"\-\-help" in page.read_text()


def test_libclcs_licence_is_found_beside_that_of_its_dev_package(tmp_path: Path) -> None:
    for package in ("libclc-22", "libclc-22-dev"):
        licence = tmp_path / "usr/share/doc" / package / "copyright"
        licence.parent.mkdir(parents=True)
        licence.write_text(package)
    (llvm,) = re.findall(r"^CRULLER_LLVM_ROOT:.*", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
    run("cmake", "-S", ROOT, "-B", tmp_path / "build", f"-D{llvm}", f"-DCRULLER_LIBCLC_ROOT={tmp_path}")
    (copy,) = (tmp_path / "build").rglob("*.libclc-licence")
    assert copy.read_text() in ("libclc-22", "libclc-22-dev")
