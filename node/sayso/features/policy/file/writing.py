"""Writes the local policy and trust as a TOML text that reads back the same."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sayso.rules.conditions import Rule
from sayso.rules.items import Fields, LocalPolicy
from sayso.rules.trust import TrustSetting
from sayso_router.wire import names

_HEADING = "# A Sayso policy. Apply it with `sayso policy import FILE`, first with --dry-run."
_UNITS = (("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1))


def write_toml(
    local: LocalPolicy,
    trust: Sequence[TrustSetting],
    own: bytes,
    nickname: Callable[[bytes], str | None],
) -> str:
    """Other nodes are written by id, because a nickname is known only on this node."""
    blocks = [_HEADING] + ["claimed_corrections = true"] * local.claimed_corrections
    for entry in sorted(trust, key=lambda e: (e.node != own, e.node, e.actor or "", e.pattern)):
        name = nickname(entry.node)
        blocks.append(_table("[[trust]]" + (f"  # {name}" if name else ""), _trust(entry, own)))
    blocks += [_table(heading, fields) for heading, fields in _tables(local, own)]
    return "\n\n".join(blocks) + "\n"


def predicate_row(fields: Fields) -> Fields:
    if span := fields.get("stale_after"):
        unit, size = next(each for each in _UNITS if span % each[1] == 0)
        return {**fields, "stale_after": f"{span // size}{unit}"}
    return dict(fields)


def _tables(local: LocalPolicy, own: bytes) -> Iterator[tuple[str, Fields]]:
    for rule in local.rules.all:
        yield "[[rule]]", _rule_row(rule, own)
    for (section, name), fields in sorted(local.items("predicate", "subject").items()):
        key = name if re.fullmatch("[A-Za-z0-9_-]+", name) else _value(name)
        yield f"[{section}.{key}]", predicate_row(fields)
    for section, pairs in (("same_as", local.same_as), ("distinct_from", local.distinct_from)):
        for subject, other in pairs:
            yield f"[[{section}]]", {"subject": subject, "other": other}
    learned = local.items("learned")
    for name in sorted(learned, key=lambda name: [each or "" for each in name]):
        named = dict(zip(("area", "predicate", "voice"), name[1:], strict=True))
        yield "[[learned]]", named | learned[name]


def _rule_row(rule: Rule, own: bytes) -> Fields:
    fields = rule._asdict()
    node, actor, _ = map(fields.pop, ("node", "actor", "order"))
    author = node and _who(names.read_node(node), actor, own)
    row = {"name": rule.name, "author": author, **fields}
    return {key: value for key, value in row.items() if value is not None and value is not False}


def _trust(entry: TrustSetting, own: bytes) -> Fields:
    return {
        "who": _who(entry.node, entry.actor, own),
        "area": entry.pattern,
        "weight": entry.weight,
        "voice": entry.voice,
        "each_actor": bool(entry.each_actor) or None,
        "block": entry.weight is None or None,
        "keep_existing": entry.after is not None or None,
    }


def _who(node: bytes, actor: str | None, own: bytes) -> str:
    return f"{actor}@" * bool(actor) + ("self" if node == own else names.node_text(node))


def _table(heading: str, fields: Fields) -> str:
    lines = (f"{key} = {_value(value)}" for key, value in fields.items() if value is not None)
    return "\n".join((heading, *lines))


def _value(value: Any) -> str:
    """JSON's strings, numbers, booleans and lists are valid TOML. Escapes what is unprintable."""
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
