"""Checks a policy document, and turns it into items and trust entries."""

import difflib
import json
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from sayso.common import times
from sayso.features.policy.file.lines import KeyPath, line_of
from sayso.rules.claims import value_text
from sayso.rules.items import CLAIMED_CORRECTIONS, Fields, Name
from sayso.rules.ontology import checker
from sayso.rules.trust import TrustSetting
from sayso_router.errors import SaysoError
from sayso_router.wire import names

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

# Turns a name such as `ci@lab` into a node id and an optional actor.
NameResolver = Callable[[str], tuple[bytes, str | None]]

_EFFECTS = ("verdict", "weight", "voices", "may_replace")
_OBSERVATION_CONDITIONS = ("method", "confidence_from", "confidence_below")
# The sets of fields that a [[learned]] entry may have, by (has a predicate, has a voice).
_LEARNED_FIELDS = {
    (False, False): [{"accuracy", "compared"}],
    (False, True): [{"accuracy", "compared"}],
    (True, False): [{"values", "counts"}],
    (True, True): [{"accuracy"}, {"table"}, {"accuracy", "table"}],
}
_MAX_SCHEMA_BYTES = 16_000
# Characters from word processors and web pages that look like a plain space or quote.
_LOOKALIKES = re.compile("[\u00a0\u200b\u2018\u2019\u201c\u201d]")

# The validator's own messages write values as Python does, and leave out the limit on a length.
_VIOLATIONS = {
    "enum": "is not one of {}",
    "maxItems": "has more than {} items",
    "maxLength": "is longer than {} characters",
    "maximum": "is greater than the maximum of {}",
    "minItems": "has fewer than {} items",
    "minLength": "is empty",
    "minimum": "is less than the minimum of {}",
    "type": "is not of type {}",
    "uniqueItems": "has the same item twice",
}


class PolicyDocument(NamedTuple):
    """`trust` is None if the file has no such section. `keep_existing` gives `after` = 0."""

    items: dict[Name, Fields]
    trust: list[TrustSetting] | None


class PolicyError(SaysoError):
    def __init__(self, path: KeyPath, text: str) -> None:
        super().__init__("bad-policy", text)
        self.path = path


def schema_text() -> str:
    return Path(__file__).with_name("schema.json").read_text(encoding="utf-8")


def read_toml(text: str, file: str, resolve: NameResolver) -> PolicyDocument:
    text = re.sub("\r\n?", "\n", text)
    if not text.strip():
        raise SaysoError(
            "bad-policy",
            f"{file} is empty, as a failed export would be; nothing changed."
            " To clear the policy, give a file that holds only a # comment",
        )
    try:
        return read_document(tomllib.loads(text), resolve)
    except RecursionError:
        raise SaysoError("bad-policy", f"{file} is nested too deeply; nothing changed") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", where)
        line = int(found[1]) if found else text.rstrip("\n").count("\n") + 1
        cause = f"this is not TOML: {cause[:1].lower()}{cause[1:]}"
        if lookalike := _LOOKALIKES.search(text.split("\n")[line - 1]):
            cause += f" (the line has a {unicodedata.name(lookalike[0]).lower()})"
    except PolicyError as invalid:
        line, cause = line_of(text, invalid.path), invalid.text
    except ValueError:  # tomllib lets this through for a number of thousands of digits.
        raise SaysoError("bad-policy", f"{file} has too long a number; nothing changed") from None
    raise SaysoError("bad-policy", f"{file}, line {line}: {cause}; nothing changed")


def read_document(document: dict[str, Any], resolve: NameResolver) -> PolicyDocument:
    _check_json_values(document, ())
    if error := next(_validator().iter_errors(document), None):
        raise _policy_error(error)
    items: dict[Name, Fields] = {}
    for path, name, fields in _items(document, resolve):
        if name in items and name[0] in ("rule", "learned"):
            raise PolicyError(path, f"an earlier [[{name[0]}]] has the same name")
        items.setdefault(name, fields)
    if "trust" not in document:
        return PolicyDocument(items, None)
    entries: dict[tuple[object, ...], TrustSetting] = {}
    for at, row in enumerate(document["trust"]):
        entry = _trust_entry(("trust", at), row, resolve)
        if entries.setdefault((entry.scope, entry.after), entry) is not entry:
            raise PolicyError(("trust", at), "an earlier [[trust]] has the same `who` and `area`")
    return PolicyDocument(items, list(entries.values()))


def _items(
    document: dict[str, Any], resolve: NameResolver
) -> Iterator[tuple[KeyPath, Name, Fields]]:
    if document.get("claimed_corrections"):
        yield (), CLAIMED_CORRECTIONS, {}
    for at, row in enumerate(document.get("rule", ())):
        path = ("rule", at)
        yield path, ("rule", row["name"]), _rule(path, row, resolve) | {"order": at}
    for name, row in document.get("predicate", {}).items():
        if fields := _predicate(("predicate", name), row):
            yield (), ("predicate", name), fields
    for name, row in document.get("subject", {}).items():
        yield (), ("subject", name), row
    for section in ("same_as", "distinct_from"):
        for at, row in enumerate(document.get(section, ())):
            pair = row["subject"], row["other"]
            if pair[0] == pair[1]:
                raise PolicyError((section, at, "other"), "the two subjects are the same text")
            if section == "same_as":
                yield (), (section, *pair), {"order": at}
            else:
                yield (), (section, *sorted(pair)), {}
    yield from _learned(document.get("learned", ()))


def _rule(path: KeyPath, row: Fields, resolve: NameResolver) -> Fields:
    fields = {k: v for k, v in row.items() if k not in ("name", "author") and v is not False}
    if not any(each in fields for each in _EFFECTS):
        raise PolicyError(path, f"the rule does nothing: give it one of {', '.join(_EFFECTS)}")
    if "may_replace" in fields and ("author" not in row or {*row} & {*_OBSERVATION_CONDITIONS}):
        raise PolicyError(
            (*path, "may_replace"), "may_replace needs an author, and no method or confidence"
        )
    if row.get("confidence_from", 0) >= row.get("confidence_below", 101):
        raise PolicyError((*path, "confidence_below"), "no confidence lies in that range")
    with _errors_at(*path, "area"):
        names.require("pattern", row.get("area", "*"))
    if "author" in row:
        with _errors_at(*path, "author"):
            node, actor = resolve(row["author"])
        fields |= {"node": names.node_text(node)} | ({"actor": actor} if actor else {})
    return fields


def _predicate(path: KeyPath, row: Fields) -> Fields:
    fields = {key: value for key, value in row.items() if (key, value) != ("latest", False)}
    if "stale_after" in row:
        with _errors_at(*path, "stale_after"):
            fields["stale_after"] = times.span(times.read_duration(row["stale_after"]))
    if (schema := row.get("schema")) is not None:
        from jsonschema_rs import ReferencingError  # Slow to load. `checker` can raise it.

        try:
            fields["schema"] = value_text(json.loads(schema) if isinstance(schema, str) else schema)
            if len(fields["schema"].encode()) > _MAX_SCHEMA_BYTES:
                raise ValueError(f"it is over {_MAX_SCHEMA_BYTES:,} bytes")
            checker(fields["schema"])
        except (ValueError, RecursionError, ReferencingError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise PolicyError(
                (*path, "schema"), f"this is no usable JSON Schema: {cause}"
            ) from None
    return fields


def _learned(rows: Sequence[Fields]) -> Iterator[tuple[KeyPath, Name, Fields]]:
    named = [("learned", row["area"], row.get("predicate"), row.get("voice")) for row in rows]
    by_name = dict(zip(named, rows, strict=True))
    for at, (name, row) in enumerate(zip(named, rows, strict=True)):
        _, area, predicate, voice = name
        fields = {k: v for k, v in row.items() if k not in ("area", "predicate", "voice")}
        values = by_name.get(("learned", area, predicate, None), {}).get("values", ())
        sized = [fields["counts"]] if "counts" in fields else []
        sized += [fields["table"], *fields["table"]] if "table" in fields else []
        if (
            set(fields) not in _LEARNED_FIELDS[bool(predicate), bool(voice)]
            or ("learned", area, None, None) not in by_name
            or any(len(each) != len(values) for each in sized)
        ):
            raise PolicyError(
                ("learned", at), "this does not fit the other [[learned]] entries: remove them all"
            )
        yield ("learned", at), name, fields


def _trust_entry(path: KeyPath, row: Fields, resolve: NameResolver) -> TrustSetting:
    get = row.get
    with _errors_at(*path, "who"):
        node, actor = resolve(row["who"])
    with _errors_at(*path, "area"):
        pattern = names.require("pattern", get("area", "*"))
    if get("block"):
        for each in ("weight", "voice", "each_actor"):
            if get(each):
                raise PolicyError((*path, each), f"a block takes no {each}")
        return TrustSetting(node, actor, pattern, None, after=0 if get("keep_existing") else None)
    if get("keep_existing"):
        raise PolicyError((*path, "keep_existing"), "keep_existing goes with block = true")
    if "voice" in row and (get("each_actor") or not names.SESSION(row["voice"])):
        raise PolicyError(
            (*path, "voice"), "a voice is 1 to 128 bytes, and cannot go with each_actor"
        )
    weight, each_actor = get("weight", 1), get("each_actor", False)
    return TrustSetting(node, actor, pattern, weight, get("voice"), each_actor)


@contextmanager
def _errors_at(*path: str | int) -> Iterator[None]:
    """Attaches the path to any error of the block, so that its line can be found."""
    try:
        yield
    except SaysoError as error:
        raise PolicyError(path, error.text) from None


def _check_json_values(value: Any, path: KeyPath) -> None:
    """Refuses TOML's dates, inf and nan, and a float such as 2.0 where an integer belongs.

    JSON Schema cannot: JSON lacks the former, and counts 2.0 as an integer.
    """
    if isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            _check_json_values(each, (*path, step))
    elif isinstance(value, float):
        if not abs(value) < 1e300 or path[0] in ("rule", "trust") or path[-1] == "compared":
            raise PolicyError(path, f"{_last_key(path)} cannot be {value}")
    elif isinstance(value, int) and abs(value) >= 1e300:  # Python cannot print the largest ones.
        raise PolicyError(path, f"{_last_key(path)} is too large")
    elif not isinstance(value, str | int):
        raise PolicyError(path, f"{_last_key(path)} cannot be a date or a time: put it in quotes")


@cache
def _validator() -> "Validator":
    from jsonschema import Draft202012Validator  # Slow to load, and few commands check a policy.

    return Draft202012Validator(json.loads(schema_text()))


def _policy_error(error: "ValidationError") -> PolicyError:
    path, value = tuple(error.path), cast(Any, error.instance)
    if error.validator == "additionalProperties":
        known = list(cast(Any, error.schema)["properties"])
        unexpected = next(each for each in value if each not in known)
        close = difflib.get_close_matches(unexpected.lower(), known, n=1)
        remedy = f"try {close[0]}" if close else f"here it can be {', '.join(known)}"
        cause = f"there is no setting {unexpected[:40]!r}"
        return PolicyError((*path, unexpected), f"{cause}: {remedy}")
    if len(path) == 1 and isinstance(value, dict) and error.validator_value == "array":
        return PolicyError(path, f"write [[{path[0]}]], with two brackets")
    if (violation := _VIOLATIONS.get(str(error.validator))) is None:
        return PolicyError(path, f"{_last_key(path)}: {error.message}")
    shown = json.dumps(value, ensure_ascii=False)
    shown = shown if len(shown) <= 60 else f"{shown[:60]}…"
    limit = json.dumps(error.validator_value)
    return PolicyError(path, f"{_last_key(path)}: {shown} {violation.format(limit)}")


def _last_key(path: KeyPath) -> str:
    return next((step[:40] for step in reversed(path) if isinstance(step, str)), "the file")
