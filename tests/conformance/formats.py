"""The fields of each command's JSON, with their types. Version 1 may add to them, and no more."""

from types import NoneType

_CASE = {
    "name": str,
    "summary": str,
    "profile": str,
    "requirements": [str],
    "refusals": [str],
    "live": bool,
}
_NUMBER = int | float
_RESULT = _CASE | {
    "status": str,
    "tried": bool,
    "seconds": _NUMBER,
    "failed_requirements": [str],
    "message": str,
}
FAILURE = _RESULT | {
    "expected": str,
    "actual": str,
    "timed_out": bool,
    "transcript": [str],
    "stderr": [str],
    "rerun": str,
}
_COUNTS = {"passed": int, "failed": int}
_MISMATCH = {
    "seed": int,
    "beliefs": int,
    "digest": str,
    "digests": [str | NoneType],
    "differences": [str],
    "replay": str,
}
_CELL = {
    "first": int,
    "second": int,
    "hub": int | NoneType,
    "status": str,
    "message": str,
    "groups": bool,
}

FORMATS = {
    "run": _COUNTS
    | {
        "implementation": str,
        "profiles": [str],
        "skipped": int,
        "expected_failures": int,
        "seconds": _NUMBER,
        "notice": str,
        "cases": [_RESULT],
    },
    "list": {"cases": [_CASE]},
    "coverage": {
        "musts": int,
        "covered": int,
        "uncovered": [str],
        "unobservable": dict,
        "unknown": [str],
        "cases": dict,
    },
    "differential": _COUNTS | {"histories": int, "beliefs": int, "mismatches": [_MISMATCH]},
    "interop": _COUNTS | {"nodes": [str], "cells": [_CELL]},
}


def check(value, form):
    if isinstance(form, dict):
        for name, each in form.items():
            check(value[name], each)
    elif isinstance(form, list):
        assert isinstance(value, list), value
        for each in value:
            check(each, form[0])
    else:
        assert isinstance(value, form), (value, form)
