"""Removes erased text from settings and other records that are not claims."""

from collections.abc import Iterator, Sequence

from sayso.core.context import Context
from sayso.core.extensions import extensions
from sayso.projection.config import CONFIG_AREA
from sayso.projection.contents import open_entry
from sayso.projection.verdicts import VERDICTS_AREA
from sayso.rules import trust
from sayso.rules.claims import Adjudication
from sayso_router.store.journal import Entry

# A node, one of its actors or None, and a pattern.
_Scope = tuple[bytes, str | None, str]


def redact_config(context: Context, text: str) -> list[Entry]:
    """Returns the rows to erase. Erasing them starts a rebuild of the projection."""
    for extension in extensions():
        extension.forget_text(context, text)
    items = context.projection.config.redact(context.caller, text)
    return [*context.router.journal.entries_for(items), *_rename_voices(context, text)]


def config_mentioning(context: Context, text: str) -> list[Entry]:
    """The rows that `redact_config` would return. It changes nothing."""
    edits = (row for row, _ in context.projection.config.edits_mentioning(text))
    return [*context.router.journal.entries_for(edits), *_naming_voices(context, text)[0]]


def verdicts_naming(text: str, candidates: Sequence[Entry]) -> list[Entry]:
    """Those that are this node's verdicts by a rule or a voice with the text in its name."""
    return [
        row
        for row in candidates
        if row.here and row.erased is None
        if (row.kind, row.area) == ("adjudication", VERDICTS_AREA)
        if any(text in name for name in _names_in(row))
    ]


def _naming_voices(context: Context, text: str) -> tuple[list[Entry], set[_Scope]]:
    """The trust entries, past or present, whose voice has the text in its name."""
    rows, scopes = [], set()
    for row in context.router.journal.written_here(context.router.node, CONFIG_AREA):
        _, kind, said = open_entry(row)
        if said and kind in ("trust", "untrust") and text in (said["voice"] or ""):
            rows.append(row)
            scopes.add((bytes.fromhex(said["node"]), said["actor"], said["pattern"]))
    return rows, scopes


def _rename_voices(context: Context, text: str) -> list[Entry]:
    """Gives a random name to each voice whose name holds the text. Returns the old rows."""
    config, (rows, scopes) = context.projection.config, _naming_voices(context, text)
    held = [each for each in config.trust().entries if each.scope in scopes]
    made_up = {
        each.voice: f"voice-{context.router.random(4).hex()}"
        for each in held
        if each.voice and text in each.voice
    }
    # Without these, erasing a row would bring back the entry that it had replaced.
    for scope in scopes:
        config.write_trust(context.caller, trust.TrustSetting(*scope, None), remove=True)
    for each in sorted(held, key=lambda each: each.after or 0):
        voice = each.voice and made_up.get(each.voice, each.voice)
        config.write_trust(context.caller, each._replace(voice=voice))
    return rows


def _names_in(row: Entry) -> Iterator[str]:
    """The names that the operator chose for rules and voices."""
    for verdict in set(Adjudication.read(open_entry(row).content).verdicts.values()):
        for each in (verdict.rule, *(support.voice for support in verdict.support)):
            kind, _, name = each.partition(":")
            if kind in ("rule", "named"):
                yield name
