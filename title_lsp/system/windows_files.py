"""Opens another program's file on Windows, without getting in that program's way.

`os.open` would forbid moving or deleting the file. It also appends with a seek and then a write,
which overwrites whatever the owner adds between the two.
"""

import ctypes
import msvcrt
import os
import sys
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID

assert sys.platform == "win32"  # For the type checker.

_READ, _WRITE = 0x120089, 0x120116
_OVERWRITE, _READ_ATTRIBUTES = 0x2, 0x80
_SHARE_EVERYTHING, _OPEN_EXISTING = 0x7, 3

_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.argtypes = LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
_create_file.restype = ctypes.c_ssize_t


def open_existing(path: str, flags: int) -> int:
    if flags & os.O_APPEND:
        access = _WRITE & ~_OVERWRITE | _READ_ATTRIBUTES
    else:
        access = _READ | _WRITE if flags & os.O_RDWR else _READ
    if "\0" in (name := os.fspath(path)):
        raise ValueError("embedded null character")
    handle = _create_file(name, access, _SHARE_EVERYTHING, None, _OPEN_EXISTING, 0, None)
    if handle == -1:
        code = ctypes.get_last_error()
        raise OSError(0, ctypes.FormatError(code).rstrip("."), name, code)
    return msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)
