"""The machine code of the kernels in kernels/."""

import json

import pytest
from conftest import BIN, BUILD, ROOT, SIMULATED, run

KERNELS = ROOT / "kernels"


@pytest.mark.parametrize("name", sorted(str(path.relative_to(KERNELS)) for path in KERNELS.rglob("*.cl")))
def test_intels_disassembler_agrees(name, tmp_path):
    source = KERNELS / name
    needs_version_3 = "__OPENCL_C_VERSION__" in source.read_text()
    options = "-I . -cl-std=CL3.0" if needs_version_3 else "-I ."
    run(BIN / "cruller-cc", source, f"--options={options}", "--emit=isa", "-o", tmp_path, cwd=source.parent)
    run(BUILD / "tests" / "check_isa", *tmp_path.glob("*.isa"))


def test_the_uint4_copy_is_wide_and_moves_four_channels_at_once(tmp_path):
    stats = tmp_path / "stats.jsonl"
    run(*SIMULATED, "--stats", stats, BIN / "benchmark_run", "--once", "benchmark_copy_buffer_uint")
    launches = [json.loads(line) for line in stats.read_text().splitlines()]
    (copy,) = (launch for launch in launches if launch["simd"] * launch["threads"] == 1920 * 1080)
    assert copy["simd"] >= 16
    # One read and one write for every 16 items, and the message that ends the thread.
    assert copy["messages"] <= copy["threads"] * (2 * copy["simd"] // 16 + 1)
