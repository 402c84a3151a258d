"""Checks that the library serves every overload that Clang's opencl-c.h has for the language that we accept."""

import re
import sys
from pathlib import Path

from build_library import Llvm

# What that header has, but the front end does not declare.
UNDECLARED = re.compile(
    r"_Z\d+atomic_compare_exchange_\w+_explicitPU3AS[13]"  # Programs get the generic form of these.
    r"|atomic_fetch_(and|or|xor|min)\w*\(((long|int) [^,]*, unsigned|unsigned [^,]*, (long|int))"  # Mixed signs.
    r"|intel_sub_group_block_write\w+\(ocl_image2d_ro|intel_sub_group_block_\w+_ul16"  # Not in the extensions.
)


def declared_signatures(llvm: Llvm, language_header: Path, target: str) -> list[str]:
    names = re.findall(r'"((?:cl|__opencl_c)_\w+)"', language_header.read_text())
    if target == "spir":
        names = [name for name in names if not name.startswith("cl_khr_int64_")]
    options = [
        "-cc1",
        "-x",
        "cl",
        "-cl-std=CL3.0",
        "-triple",
        target,
        "-w",
        "-U__SPIR__",  # As in the front end. Older headers take it to mean that every extension is there.
        f"-cl-ext=-all,+{',+'.join(names)}",
    ]
    headers = Path(llvm.run("clang", "-print-resource-dir").strip()) / "include"
    text = llvm.run("clang", *options, *(f"-D{name}=1" for name in names), "-E", "-P", headers / "opencl-c.h")
    # Only a definition makes Clang tell a function's mangled name. One that is declared twice gets one.
    seen: set[str] = set()

    def define(declaration: re.Match[str]) -> str:
        key = re.sub(r"\s", "", declaration[0].replace("intptr_t", "long" if target == "spir64" else "int"))
        is_new = key not in seen
        seen.add(key)
        return declaration[0][:-1] + " {}" if is_new else ""

    definitions = re.sub(r"^[^;#]*?overloadable[^;]*;", define, text, flags=re.MULTILINE)
    module = llvm.run("clang", *options, "-emit-llvm", "-o", "-", text=definitions)
    return llvm.signatures(re.findall(r"^define [^@]*@(_Z\w+)", module, flags=re.MULTILINE))


def scalar_form(signature: str) -> str:
    scalar = re.sub(r" vector\[\d+\]", "", signature)
    return re.sub(r"\d", "", scalar) if scalar.startswith("convert_") else scalar


def main() -> None:
    llvm_root, library, language_header = map(Path, sys.argv[1:4])
    target = sys.argv[4]
    llvm = Llvm(llvm_root)
    defined = set(llvm.run("llvm-nm", "--defined-only", "--just-symbol-name", library).splitlines())
    overloads = declared_signatures(llvm, language_header, target)
    declared = [name for name in overloads if not UNDECLARED.match(name)]
    missing = [name for name in declared if name not in defined and scalar_form(name) not in defined]
    print(*missing, f"{len(missing)} of {len(declared)} overloads are missing.", sep="\n")
    sys.exit(bool(missing) or not declared)


if __name__ == "__main__":
    main()
