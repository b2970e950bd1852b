"""What scripts/test-windows needs to prepare Wine. It runs on Linux."""

import struct
import sys
import tomllib
from pathlib import Path

TEST_LIBRARIES = ("pytest", "hypothesis", "jsonschema")
# pip judges markers by the system that it runs on, and so leaves this out.
WINDOWS_ONLY = ["colorama"]


def requirements():
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    tools = project["optional-dependencies"]["dev"]
    tools = [tool for tool in tools if tool.startswith(TEST_LIBRARIES)]
    print(*project["dependencies"], *tools, *WINDOWS_ONLY, "pip")


def library(path):
    """Rust wheels import ProcessPrng from a library that Wine 8 lacks.

    This writes one with no code, whose only export forwards to RtlGenRandom.
    """
    if Path(path).exists():
        return
    page, block = 0x1000, 0x200
    exports = bytearray(block)
    addresses, names, ordinals, own_name, function, target = 40, 44, 48, 64, 96, 128
    tables = (page + addresses, page + names, page + ordinals)
    struct.pack_into("<7I", exports, 12, page + own_name, 1, 1, 1, *tables)
    struct.pack_into("<2I", exports, addresses, page + target, page + function)
    struct.pack_into("32s", exports, own_name, Path(path).name.encode())
    struct.pack_into("32s", exports, function, b"ProcessPrng")
    struct.pack_into("32s", exports, target, b"advapi32.SystemFunction036")

    headers = bytearray(block)
    coff, optional, section = 68, 88, 328
    for offset, layout, *values in [
        (0, "2s58xI4s", b"MZ", 64, b"PE"),
        (coff, "2H12x2H", 0x8664, 1, section - optional, 0x2022),  # An x86-64 DLL, one section.
        (optional, "H22xQ2I", 0x20B, 0x7000_0000, page, block),  # PE32+, its base and alignments.
        (optional + 48, "H6x2I4x2H", 6, 2 * page, block, 3, 0x160),  # Its sizes; it may be moved.
        (optional + 108, "3I", 16, page, block),  # Where the exports are.
        (section, "8s4I12xI", b".edata", block, page, block, block, 0x4000_0040),
    ]:
        struct.pack_into("<" + layout, headers, offset, *values)
    Path(path).write_bytes(headers + exports)


if __name__ == "__main__":
    {"requirements": requirements, "library": library}[sys.argv[1]](*sys.argv[2:])
