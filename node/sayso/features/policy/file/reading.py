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
from typing import Any, NamedTuple

import jsonschema_rs

from sayso.common import times
from sayso.features.policy.file.lines import Place, line_of
from sayso.rules.claims import value_text
from sayso.rules.items import CLAIMED_CORRECTIONS, Fields, Name
from sayso.rules.ontology import checker
from sayso.rules.trust import TrustSetting
from sayso_router.errors import SaysoError
from sayso_router.wire import names

# Reads WHO into a node and an optional actor.
Addresses = Callable[[str], tuple[bytes, str | None]]

_EFFECTS = ("verdict", "weight", "voices", "may_replace")
_ABOUT_OBSERVATIONS = ("method", "confidence_from", "confidence_below")
# By whether a learned entry names a predicate, and a voice.
_LEARNED_FIELDS = {
    (False, False): [{"accuracy", "compared"}],
    (False, True): [{"accuracy", "compared"}],
    (True, False): [{"values", "counts"}],
    (True, True): [{"accuracy"}, {"table"}, {"accuracy", "table"}],
}
_LONGEST_SCHEMA = 16_000
# What a word processor or a web page slips in, and the eye takes for a plain space or quote.
_TYPESET = re.compile("[\u00a0\u200b\u2018\u2019\u201c\u201d]")


class Document(NamedTuple):
    """`trust` is None if the file leaves it alone. `after` is 0 in a block that spares the past."""

    items: dict[Name, Fields]
    trust: list[TrustSetting] | None


class Mistake(SaysoError):
    def __init__(self, place: Place, text: str) -> None:
        super().__init__("bad-policy", text)
        self.place = place


def schema_text() -> str:
    return Path(__file__).with_name("schema.json").read_text(encoding="utf-8")


def read_toml(text: str, file: str, address: Addresses) -> Document:
    text = re.sub("\r\n?", "\n", text)
    if not text.strip():
        raise SaysoError(
            "bad-policy",
            f"{file} is empty, as a failed export would be; nothing changed."
            " To clear the policy, give a file that holds only a # comment",
        )
    try:
        return read_document(tomllib.loads(text), address)
    except RecursionError:
        raise SaysoError("bad-policy", f"{file} is nested too deeply; nothing changed") from None
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).rpartition(" (at ")
        found = re.match(r"line (\d+)", where)
        line = int(found[1]) if found else text.rstrip("\n").count("\n") + 1
        cause = f"this is not TOML: {cause[:1].lower()}{cause[1:]}"
        if odd := _TYPESET.search(text.split("\n")[line - 1]):
            cause += f" (the line has a {unicodedata.name(odd[0]).lower()})"
    except Mistake as mistake:
        line, cause = line_of(text, mistake.place), mistake.text
    raise SaysoError("bad-policy", f"{file}, line {line}: {cause}; nothing changed")


def read_document(document: dict[str, Any], address: Addresses) -> Document:
    _check_plain(document, ())
    if error := next(_validator().iter_errors(document), None):
        raise _explained(error)
    items: dict[Name, Fields] = {}
    for place, name, fields in _items(document, address):
        if name in items and name[0] in ("rule", "learned"):
            raise Mistake(place, f"an earlier [[{name[0]}]] has the same name")
        items.setdefault(name, fields)
    if "trust" not in document:
        return Document(items, None)
    entries: dict[tuple[object, ...], TrustSetting] = {}
    for at, row in enumerate(document["trust"]):
        entry = _entry(("trust", at), row, address)
        if entries.setdefault((*entry[:3], entry.after), entry) is not entry:
            raise Mistake(("trust", at), "an earlier [[trust]] has the same `who` and `area`")
    return Document(items, list(entries.values()))


def _items(document: dict[str, Any], address: Addresses) -> Iterator[tuple[Place, Name, Fields]]:
    if document.get("claimed_corrections"):
        yield (), CLAIMED_CORRECTIONS, {}
    for at, row in enumerate(document.get("rule", ())):
        yield (
            ("rule", at),
            ("rule", row["name"]),
            {**_rule(("rule", at), row, address), "order": at},
        )
    for name, row in document.get("predicate", {}).items():
        if fields := _predicate(("predicate", name), row):
            yield (), ("predicate", name), fields
    for name, row in document.get("subject", {}).items():
        yield (), ("subject", name), row
    for section in ("same_as", "distinct_from"):
        for at, row in enumerate(document.get(section, ())):
            pair = row["subject"], row["other"]
            if pair[0] == pair[1]:
                raise Mistake((section, at, "other"), "the two subjects are the same text")
            if section == "same_as":
                yield (), (section, *pair), {"order": at}
            else:
                yield (), (section, *sorted(pair)), {}
    yield from _learned(document.get("learned", ()))


def _rule(place: Place, row: Fields, address: Addresses) -> Fields:
    fields = {k: v for k, v in row.items() if k not in ("name", "author") and v is not False}
    if not any(each in fields for each in _EFFECTS):
        raise Mistake(place, f"the rule does nothing: give it one of {', '.join(_EFFECTS)}")
    if "may_replace" in fields and ("author" not in row or {*row} & {*_ABOUT_OBSERVATIONS}):
        raise Mistake(
            (*place, "may_replace"), "may_replace needs an author, and no method or confidence"
        )
    if row.get("confidence_from", 0) >= row.get("confidence_below", 101):
        raise Mistake((*place, "confidence_below"), "no confidence lies in that range")
    with _at(*place, "area"):
        names.require("pattern", row.get("area", "*"))
    if "author" in row:
        with _at(*place, "author"):
            node, actor = address(row["author"])
        fields |= {"node": names.node_text(node)} | ({"actor": actor} if actor else {})
    return fields


def _predicate(place: Place, row: Fields) -> Fields:
    fields = {key: value for key, value in row.items() if (key, value) != ("latest", False)}
    if "stale_after" in row:
        with _at(*place, "stale_after"):
            fields["stale_after"] = times.span(times.read_duration(row["stale_after"]))
    if (schema := row.get("schema")) is not None:
        try:
            fields["schema"] = value_text(json.loads(schema) if isinstance(schema, str) else schema)
            if len(fields["schema"].encode()) > _LONGEST_SCHEMA:
                raise ValueError(f"it is over {_LONGEST_SCHEMA:,} bytes")
            checker(fields["schema"])
        except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0][:200]
            raise Mistake((*place, "schema"), f"this is no usable JSON Schema: {cause}") from None
    return fields


def _learned(rows: Sequence[Fields]) -> Iterator[tuple[Place, Name, Fields]]:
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
            raise Mistake(
                ("learned", at), "this does not fit the other [[learned]] entries: remove them all"
            )
        yield ("learned", at), name, fields


def _entry(place: Place, row: Fields, address: Addresses) -> TrustSetting:
    get = row.get
    with _at(*place, "who"):
        node, actor = address(row["who"])
    with _at(*place, "area"):
        pattern = names.require("pattern", get("area", "*"))
    if get("block"):
        if stray := next((each for each in ("weight", "voice", "each_actor") if get(each)), None):
            raise Mistake((*place, stray), f"a block takes no {stray}")
        return TrustSetting(node, actor, pattern, None, after=0 if get("keep_existing") else None)
    if get("keep_existing"):
        raise Mistake((*place, "keep_existing"), "keep_existing goes with block = true")
    if "voice" in row and (get("each_actor") or not names.SESSION(row["voice"])):
        raise Mistake((*place, "voice"), "a voice is 1 to 128 bytes, and cannot go with each_actor")
    return TrustSetting(
        node, actor, pattern, get("weight", 1), get("voice"), get("each_actor", False)
    )


@contextmanager
def _at(*place: str | int) -> Iterator[None]:
    try:
        yield
    except SaysoError as error:
        raise Mistake(place, error.text) from None


def _check_plain(value: Any, place: Place) -> None:
    """TOML has dates and floats that JSON lacks, and JSON Schema would take 2.0 for a count."""
    if isinstance(value, dict | list):
        for step, each in value.items() if isinstance(value, dict) else enumerate(value):
            _check_plain(each, (*place, step))
    elif isinstance(value, float):
        if not abs(value) < 1e300 or place[0] in ("rule", "trust") or place[-1] == "compared":
            raise Mistake(place, f"{_key(place)} cannot be {value}")
    elif not isinstance(value, str | int):
        raise Mistake(place, f"{_key(place)} cannot be a date or a time: put it in quotes")


@cache
def _validator() -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(json.loads(schema_text()))


def _explained(error: jsonschema_rs.ValidationError) -> Mistake:
    place = error.instance_path
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
        stray = error.kind.unexpected[0]
        schema = json.loads(schema_text())
        for step in error.schema_path[:-1]:
            schema = schema[step]
        known = list(schema["properties"])
        close = difflib.get_close_matches(stray.lower(), known, n=1)
        remedy = f"try {close[0]}" if close else f"here it can be {', '.join(known)}"
        return Mistake((*place, stray), f"there is no setting {stray[:40]!r}: {remedy}")
    if len(place) == 1 and isinstance(error.instance, dict) and "array" in error.message[-10:]:
        return Mistake(place, f"write [[{place[0]}]], with two brackets")
    said = error.message if len(error.message) < 160 else f"…{error.message[-100:]}"
    return Mistake(place, f"{_key(place)}: {said}")


def _key(place: Place) -> str:
    return next((step[:40] for step in reversed(place) if isinstance(step, str)), "the file")
