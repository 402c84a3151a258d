"""Input past a limit of docs/opencl-c.md, given to cruller-cc under caps on its memory and its time."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import BIN

# A compiler that outruns these is killed, or says that it has no memory.
CAPS = ["prlimit", f"--as={3 << 30}", "--cpu=30"]


def compile_capped(folder: Path, source: str, *flags: str) -> subprocess.CompletedProcess[str]:
    (folder / "k.cl").write_text(source)
    command = [*CAPS, str(BIN / "cruller-cc"), "k.cl", *flags]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, check=False)


def kernel(body: str, name: str = "k") -> str:
    return f"kernel void {name}(global int* p) {{ {body} }}\n"


def doubling_functions(levels: int) -> str:
    steps = (f"void f{i + 1}(global int* p) {{ f{i}(p); f{i}(p); }}\n" for i in range(levels))
    return "void f0(global int* p) { p[p[0]] += p[p[1]]; }\n" + "".join(steps)


def include_chain(folder: Path, depth: int, copies: int) -> str:
    for i in range(depth):
        (folder / f"{i}.h").write_text(f'#include "{i + 1}.h"\n' * copies)
    (folder / f"{depth}.h").touch()
    return '#include "0.h"\n'


def huge_header(folder: Path) -> str:
    with (folder / "huge.h").open("w") as file:
        file.truncate(1 << 40)
    return '#include "huge.h"\n'


PAST_A_LIMIT: dict[str, tuple[Callable[[Path], str], str]] = {
    "source": (lambda _: " " * ((64 << 20) + 1), "larger than 64 MiB"),
    "header": (huge_header, "File too large"),
    "endless_header": (lambda _: '#include "/dev/zero"\n', "not found"),
    "include_depth": (lambda folder: include_chain(folder, 201, 1), "nested too deeply"),
    "include_count": (lambda folder: include_chain(folder, 60, 2), "included more than 100000 times"),
    "macro_arguments": (
        lambda _: (
            "#define D(x) x x\n#define DROP(x)\n#define USE(x) DROP(x)\nUSE(" + "D(" * 60 + "0" + ")" * 61
        ),
        "more than 10000000 tokens",
    ),
    "brackets": (lambda _: kernel("*p = " + "(" * 2049 + "1" + ")" * 2049 + ";"), "exceeded maximum of 2048"),
    "statements": (lambda _: kernel("if (*p)" * 300_000 + ";"), "nested more than 10000 deep"),
    "token": (
        lambda _: "#define C(a, b) a##b\n#define D(x) C(x, x)\nint " + "D(" * 40 + "a" + ")" * 40 + ";",
        "a token of more than 64 MiB",
    ),
    "function_size": (
        lambda _: doubling_functions(60) + kernel("f60(p);"),
        "grows past 8000000 instructions",
    ),
    "program_size": (
        lambda _: doubling_functions(15) + "".join(kernel("f15(p);", f"k{i}") for i in range(1000)),
        "grows by more than 16000000 instructions",
    ),
    "data": (lambda _: "constant int t[1 << 29] = {1};" + kernel("*p = t[*p];"), "past 256 MiB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_fails_and_says_why(tmp_path: Path, name: str) -> None:
    make_source, message = PAST_A_LIMIT[name]
    result = compile_capped(tmp_path, make_source(tmp_path))
    assert result.returncode == 1
    assert message in result.stderr


def test_loop_past_the_reach_of_a_gen7_branch_fails_and_says_why(tmp_path: Path) -> None:
    steps = "".join(f"x = x / (y + {i}) + y;" for i in range(400))
    loop = f"long x = p[1], y = p[get_global_id(0)]; for (int i = 0; i < y; ++i) {{ {steps} }} *p = x;"
    result = compile_capped(tmp_path, kernel(loop), "--gpu=hsw")
    assert result.returncode == 1
    assert "kernel k: it is too long" in result.stderr


def test_input_just_within_the_limits_builds(tmp_path: Path) -> None:
    source = include_chain(tmp_path, 190, 1) + kernel("*p = " + "(" * 2040 + "1" + ")" * 2040 + ";")
    result = compile_capped(tmp_path, source)
    assert result.returncode == 0, result.stderr


def test_unrolling_pragmas_cannot_grow_a_kernel_without_end(tmp_path: Path) -> None:
    loop = "\n#pragma unroll 100000000\nfor (int i = 0; i < 100000000; ++i) p[p[i]] += i;"
    result = compile_capped(tmp_path, kernel(loop), "--emit=ir")
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("store") == 1
