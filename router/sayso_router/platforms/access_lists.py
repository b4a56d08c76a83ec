"""Windows ignores a file's mode. Who may open the file is in its access list."""

import ctypes
import sys
from ctypes import byref, wintypes
from pathlib import Path

assert sys.platform == "win32"

# Nothing is inherited, and the owner, the system and administrators have full access. Python gives
# the same to a folder that is made with mode 700.
_PRIVATE = "D:P(A;;FA;;;OW)(A;;FA;;;SY)(A;;FA;;;BA)"
_SDDL_REVISION, _DACL_SECURITY_INFORMATION = 1, 4
_GENERIC_WRITE, _CREATE_NEW, _FILE_ATTRIBUTE_NORMAL = 0x4000_0000, 1, 0x80
# An access list takes at most 64 KiB, and its header a few bytes more.
_MAX_DESCRIPTOR_BYTES = 2**17

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel.CreateFileW.restype = ctypes.c_ssize_t


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (
        ("length", wintypes.DWORD),
        ("descriptor", wintypes.LPVOID),
        ("inherit_handle", wintypes.BOOL),
    )


def create_private(path: Path) -> None:
    """The list is given as the file is made, or another user could open it first and keep it."""
    descriptor = wintypes.LPVOID()
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(parse(_PRIVATE, _SDDL_REVISION, byref(descriptor), None))
    try:
        access = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
        handle = _kernel.CreateFileW(
            str(path), _GENERIC_WRITE, 0, byref(access), _CREATE_NEW, _FILE_ATTRIBUTE_NORMAL, None
        )
        _check(handle != -1)
        _kernel.CloseHandle(wintypes.HANDLE(handle))
    finally:
        _kernel.LocalFree(descriptor)


def copy(source: Path, target: Path) -> None:
    descriptor, needed = ctypes.create_string_buffer(_MAX_DESCRIPTOR_BYTES), wintypes.DWORD()
    part = _DACL_SECURITY_INFORMATION
    _check(
        _security.GetFileSecurityW(str(source), part, descriptor, len(descriptor), byref(needed))
    )
    _check(_security.SetFileSecurityW(str(target), part, descriptor))


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
