"""Turns front matter as agents write it into YAML that means the same.

Agents and their editors write `key: the rest of the line`. YAML would refuse `globs: *.ts` and
`description: Lesson: test it`, and would cut `Fixes bug #12` short. Such values get quoted here.
"""

import json
import re
from collections.abc import Collection

import yaml

from sayso.features.files.importers.rows import plain_name

# These hold prose, so a bracket or a `#` in one is part of the text.
_PROSE = ("subject", "about", "title", "name", "description", "summary", "argumenthint")

_KEY = r"""(?P<key>"[^"]*"|'[^']*'|[^\s"'#\[{<*`|>-][^:]{0,127}):(?:\s+|$)"""
_ENTRY = re.compile(rf"(?P<indent> *(?:- +)*)(?:{_KEY})?(?P<value>.*)")
_NO_SPACE_AFTER_KEY = re.compile(r"^([A-Za-z][\w-]+):(?=[^\s/\\:])")
_BLOCK_SCALAR = re.compile(r"[|>][-+\d]{0,2}(\s+#.*)?")
_WORD_AND_COMMENT = re.compile(r"(\S+)\s+#\s.*")
_WIKI_LINK = re.compile(r"\[\[[^\[\]]*\]\]")
_MEMBER = re.compile(r"""(?:\{[^{}]*\}|\[\[[^\[\]]*\]\]|"[^"]*"|[^,\[\]])+""")


def starts_with_key(text: str) -> bool:
    first = next((each for each in text.split("\n") if each.strip()[:1] not in ("", "#")), "")
    return _entry(first)["key"] is not None


def as_strict_yaml(text: str) -> str:
    """Every key stays on its line."""
    lines = [re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), each) for each in text.split("\n")]
    anchors = {*re.findall(r"[:-] +&(\w+)", text)} & {*re.findall(r"\*(\w+)", text)}
    at = 0
    while at < len(lines):
        entry, end = _entry(lines[at]), at + 1
        value, lead = entry["value"].strip(), entry.string[: entry.start("value")]
        if (entry["key"] or "-" in entry["indent"]) and value and not re.match(r"#(\s|$)", value):
            end = _end_of_value(lines, at, entry)
            whole = "\n".join([value, *lines[at + 1 : end]]).strip()
            is_prose = plain_name(entry["key"] or "") in _PROSE
            if (meant := _meant(whole, is_prose, anchors)) is not None:
                lines[at:end] = [
                    lead + json.dumps(meant, ensure_ascii=False),
                    *[""] * (end - at - 1),
                ]
        at = end
    return "\n".join(lines)


def _entry(line: str) -> re.Match[str]:
    entry = _ENTRY.match(_NO_SPACE_AFTER_KEY.sub(r"\1: ", line))
    assert entry, "every part of the pattern is optional"
    return entry


def _end_of_value(lines: list[str], start: int, entry: re.Match[str]) -> int:
    """A value goes on until the next key, list item or comment that is not indented under it."""
    indent = len(entry["indent"]) if entry["key"] else entry["indent"].rindex("-")
    is_plain = entry["value"][0] not in "[{\"'|>&!"
    in_example = False  # Claude Code's agents have dialogues, such as `user: ...`, in these tags.
    for at in range(start + 1, len(lines)):
        if "example>" in lines[at - 1]:
            in_example = lines[at - 1].rfind("<example>") > lines[at - 1].rfind("</example>")
        text = lines[at].lstrip()
        if in_example or not text:
            continue
        if len(lines[at]) - len(text) > indent:
            is_next = is_plain and text.startswith("# ")
        else:
            is_item = text.startswith("- ") and bool(entry["indent"])
            is_next = is_item or text.startswith("#") or bool(_entry(text)["key"])
        if is_next:
            return at
    return len(lines)


def _meant(value: str, is_prose: bool, anchors: Collection[str]) -> str | list[str] | None:
    """What the writer meant, or None if YAML reads the value in that way already."""
    first, *more = value.split("\n")
    if (
        _BLOCK_SCALAR.fullmatch(first)
        or first.startswith("!!")
        or (more and re.fullmatch(r"[&!]\w+", first))
        or (first[0] in "&*[{" and any(each in anchors for each in re.findall(r"[&*](\w+)", value)))
    ):
        return None
    text = re.sub(r"\n(\n*)", lambda gap: gap[1] or " ", "\n".join(map(str.strip, [first, *more])))
    if first[0] in "\"'":
        return None if _is_yaml(value) else _unquoted(text)
    if is_prose:
        return text
    if first[0] == "[" and not _WIKI_LINK.fullmatch(text):
        if not _WIKI_LINK.search(re.sub(r"\"[^\"]*\"", "", text)) and _is_yaml(value):
            return None
        if text[-1] == "]" and not _MEMBER.sub("", text[1:-1]).strip(", "):
            return [_unquoted(each.strip()) for each in _MEMBER.findall(text[1:-1])]
    if first[0] == "{" and first[:2] != "{{" and (":" in text or text == "{}") and _is_yaml(value):
        return None
    return commented[1] if (commented := _WORD_AND_COMMENT.fullmatch(text)) else text


def _is_yaml(value: str) -> bool:
    try:
        yaml.compose(f"key: {value}", Loader=yaml.BaseLoader)
    except yaml.YAMLError:
        return False
    return True


def _unquoted(text: str) -> str:
    return quoted[2] if (quoted := re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text)) else text
