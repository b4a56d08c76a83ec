"""What differs by operating system stands only in `platforms`."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The conformance suite may share no code with the router, and so has a module of its own.
PLACES = re.compile(r"router/sayso_router/platforms/|conformance/.*/platforms\.py")
# mypy finds the calls that one system lacks. These are also the ways of asking which system it is,
# and the calls that exist everywhere but mean something else on one.
PLATFORM_BOUND = re.compile(
    r"(platform|fcntl|resource|pwd|grp|termios|select|selectors|ctypes|msvcrt|_winapi)(\..+)?"
    r"|sys\.(platform|getwindowsversion)"
    r"|os\.(name|uname|fsync|fdatasync|f?chown|gete?[ug]id|getppid|getsid|kill|killpg|fork|nice)"
    r"|os\.(statvfs|sched_\w+|getloadavg|O_CREAT)|psutil\.getloadavg"
    r"|signal\.SIG(HUP|KILL|PIPE|ALRM|BREAK)|_?socket\.(AF_UNIX|MSG_NOSIGNAL)"
    r"|multiprocessing\.get_context|start_new_session|creationflags|preexec_fn|/proc/.*"
)


def platform_bound(source):
    found = []
    for each in ast.walk(ast.parse(source)):
        match each:
            case ast.Import(names):
                found += [name.name for name in names]
            case ast.ImportFrom(module, names, 0):
                found += [f"{module}.{name.name}" for name in names]
            case ast.Attribute(ast.Name("os" | "sys" | "signal" | "socket" | "_socket" | "psutil")):
                found.append(ast.unparse(each))
            case ast.Attribute(ast.Name("multiprocessing")):
                found.append(ast.unparse(each))
            case ast.Call(
                ast.Name("hasattr" | "getattr"), [ast.Name(module), ast.Constant(name), *_]
            ):
                found.append(f"{module}.{name}")
            case ast.keyword(str(name)) if name not in ("platform", "resource", "select"):
                found.append(name)
            case ast.Constant(str(text)) if text.startswith("/proc/"):
                found.append(text)
    return sorted(filter(PLATFORM_BOUND.fullmatch, set(found)))


@pytest.mark.parametrize(
    "source",
    [
        'sys.platform == "linux"',
        "from os import fsync",
        "import fcntl",
        'hasattr(os, "killpg")',
        "os.kill(pid, 0)",
        "Popen(words, start_new_session=True)",
        'open(f"/proc/{pid}/stat")',
    ],
)
def test_what_is_bound_to_a_platform_is_recognised(source):
    assert len(platform_bound(source)) == 1


def test_no_other_source_is_bound_to_a_platform():
    found = {
        name: platform_bound(path.read_text(encoding="utf-8"))
        for package in ("node", "router", "conformance/sayso_conformance", "lab")
        for path in (ROOT / package).rglob("*.py")
        if not PLACES.match(name := path.relative_to(ROOT).as_posix())
    }
    assert {name: uses for name, uses in found.items() if uses} == {}
