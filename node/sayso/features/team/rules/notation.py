"""Conditions and steps as people and agents type them. Words are quoted as in a shell.

door state open                       a condition; also `not VALUE` and `json VALUE`
moss@lab: hold press red => red is down
ember@lab: wait door state open and alarm state not on
"""

import json
import re
import shlex
from collections.abc import Callable, Sequence

from sayso.features.team.rules.conditions import Condition, Conditions
from sayso.features.team.rules.steps import Step
from sayso.rules.claims import value_text
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

_LONGEST = 8192
_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+|(\S)""", re.DOTALL)
_KEY_WORDS = ("and", "=>", "not", "json")
_STEP_FORMS = (
    "write `WHO: do ACTION...`, `WHO: hold ACTION...`, `WHO: release`, `WHO: wait CONDITION`"
    " or `WHO: handoff WHO`, and after any of them `=> CONDITION` for what it brings about"
)


def read_conditions(texts: Sequence[str]) -> Conditions:
    return tuple(each for text in texts for each in _conditions(_words(text)))


def read_step(text: str, resolve: Callable[[str], str]) -> Step:
    """`resolve` turns a name into the form in which a step holds it."""
    head, *effects = _split(_words(text), "=>")
    if len(head) < 2 or not head[0].endswith(":") or len(effects) > 1:
        raise SaysoError("bad-step", f"{text[:80]!r} is not a step: {_STEP_FORMS}")
    who, verb, rest = resolve(_unquote(head[0][:-1])), head[1].lower(), head[2:]
    makes = _conditions(effects[0]) if effects else ()
    if (verb == "do" or verb == "hold") and rest:
        return Step(who, "do" if verb == "do" else "hold", tuple(map(_unquote, rest)), makes=makes)
    if verb == "release" and not rest:
        return Step(who, "release", makes=makes)
    if verb == "wait":
        return Step(who, "wait", until=_conditions(rest), makes=makes)
    if verb == "handoff" and len(rest) == 1:
        return Step(who, "handoff", to=resolve(_unquote(rest[0])), makes=makes)
    raise SaysoError("bad-step", f"{text[:80]!r} is not a step: {_STEP_FORMS}")


def read_prediction(text: str) -> tuple[str, Conditions]:
    """The hypothesis is prose, so an apostrophe in it opens no quotation."""
    hypothesis, arrow, predicted = text.partition("=>")
    if not (arrow and hypothesis.strip()):
        raise SaysoError(
            "bad-plan", f"{text[:80]!r} predicts nothing: write `HYPOTHESIS => CONDITION`"
        )
    return hypothesis.strip(), read_conditions([predicted])


def write_conditions(conditions: Conditions) -> str:
    return " and ".join(map(_condition_text, conditions))


def write_step(step: Step, label: Callable[[str], str]) -> str:
    words = [f"{_quote(label(step.who))}:", step.verb, *map(_quote, step.action)]
    words += [write_conditions(step.until), (step.to and _quote(label(step.to))) or ""]
    words += ["=>", write_conditions(step.makes)] if step.makes else []
    return " ".join(filter(None, words))


def _words(text: str) -> list[str]:
    """The words keep their quotes, so that a quoted `and` is not taken for a key word."""
    if len(text) > _LONGEST:
        raise SaysoError("too-large", f"a step or a condition is at most {_LONGEST:,} characters")
    found = list(_WORD.finditer(text))
    if any(each[1] for each in found):
        raise SaysoError("bad-quoting", f"{text[:80]!r} opens a quotation and does not close it")
    return [each[0] for each in found]


def _unquote(word: str) -> str:
    return "".join(shlex.split(word)) if re.search(r"""['"\\]""", word) else word


def _quote(word: str) -> str:
    is_plain = re.fullmatch(r"""[^\s'"\\]+""", word) and word not in _KEY_WORDS
    return word if is_plain else "'" + word.replace("'", "'\\''") + "'"


def _split(words: Sequence[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for word in words:
        if word == separator:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _conditions(words: Sequence[str]) -> Conditions:
    return tuple(map(_condition, _split(words, "and")))


def _condition(words: Sequence[str]) -> Condition:
    modifiers = list(words[2:-1])
    if len(words) < 3 or modifiers not in ([], ["not"], ["json"], ["not", "json"]):
        raise SaysoError(
            "bad-condition",
            f"{' '.join(words)[:80]!r} is not a condition: write `SUBJECT PREDICATE [not] [json]"
            " VALUE`, with quotes around any of them that has a space",
        )
    subject, predicate, text = map(_unquote, (*words[:2], words[-1]))
    try:
        value = json.loads(text) if "json" in modifiers else text
    except (ValueError, RecursionError):
        raise SaysoError("bad-condition", f"{text[:80]!r} is not JSON: mend or quote it") from None
    return Condition(subject, predicate, value_text(cbor.normalise(value)), "not" in modifiers)


def _condition_text(condition: Condition) -> str:
    value = json.loads(condition.value)
    last = [_quote(value)] if isinstance(value, str) else ["json", _quote(condition.value)]
    negation = ["not"] if condition.negated else []
    return " ".join([_quote(condition.subject), _quote(condition.predicate), *negation, *last])
