"""A quick part on every family. scripts/families runs the rest."""

from pathlib import Path

import pytest
from conftest import BIN, SIMULATED, run

# Gen9 needs only one, since the other tests run on Skylake.
GPUS = ["ivb", "byt", "hsw", "bdw", "chv", "kbl", "glk", "icl", "ehl"]
# They reach the state and the layouts that differ between families.
UTESTS = [
    "runtime_kernel_access_image*",
    "runtime_transfers_image*",
    "runtime_non_uniform_groups",
    "runtime_pointer_in_a_program_variable_lasts",
    "runtime_many_arguments_in_the_largest_group",
    "runtime_profiling",
]


@pytest.mark.parametrize("gpu", GPUS)
def test_utests(gpu: str) -> None:
    chosen = ":".join(f"*.{name}" for name in UTESTS)
    said = run(*SIMULATED, "--gpu", gpu, BIN / "utest_run", f"--gtest_filter={chosen}").stdout
    assert said.count("[SUCCESS]") >= len(UTESTS)


@pytest.mark.parametrize("gpu", GPUS)
def test_random_kernels(gpu: str) -> None:
    run(*SIMULATED, "--gpu", gpu, BIN / "fuzz_run", "--seed", 400 + 5 * GPUS.index(gpu), "--count", 5)


# One of each generation.
@pytest.mark.parametrize("gpu", ["ivb", "hsw", "bdw", "glk", "icl"])
def test_self_test(gpu: str, tmp_path: Path) -> None:
    said = run(*SIMULATED, "--gpu", gpu, BIN / "cruller-info", "--self-test", cwd=tmp_path).stdout
    skipped = 0 if gpu in ("bdw", "glk") else 1  # Doubles.
    assert f" 0 failed, {skipped} skipped, 0 not run" in said
    report = (tmp_path / "cruller-report.txt").read_text()
    assert report.endswith(" not run.\n") and said.startswith(report)
