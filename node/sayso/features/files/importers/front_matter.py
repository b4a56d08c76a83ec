"""The YAML between two lines of dashes that may open a Markdown note."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sayso.features.files.importers.loose_yaml import as_strict_yaml, starts_with_key
from sayso.features.files.importers.rows import import_error, place_of
from sayso_router.wire.emission import MAX_BYTES

# A blank line after the dashes would make them a horizontal rule.
_FENCED = re.compile(r"\s*---[ \t]*\n(?![ \t]*\n)(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.M)


class Field(NamedTuple):
    line: int
    value: Any


def split_front_matter(path: Path, text: str) -> tuple[dict[str, Field], str]:
    """The fields, and the text with blank lines in their place. Every scalar stays text."""
    fenced = _FENCED.match(text)
    if not fenced:
        return {}, text
    first = text.count("\n", 0, fenced.start(1)) + 1
    if len(fenced[1]) > MAX_BYTES:
        raise import_error(place_of(path, first), "the front matter is over 64 KiB")
    try:
        root = yaml.compose(as_strict_yaml(fenced[1]), Loader=yaml.BaseLoader)
        if root and not isinstance(root, yaml.MappingNode):
            return {}, text
        values = _plain(root, set()) if root else {}
    except RecursionError:
        raise import_error(place_of(path, first), "the front matter is nested too deeply") from None
    except yaml.YAMLError as error:
        if not starts_with_key(fenced[1]):  # It is prose between two horizontal rules.
            return {}, text
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        raise import_error(
            place_of(path, first + (mark.line if mark else 0)),
            f"the front matter cannot be read as YAML ({problem or 'a control character'}):"
            " write each field once, as `name: value`, and quote an unusual value",
        ) from None
    lines = {key.value: first + key.start_mark.line for key, _ in (root.value if root else ())}
    fields = {name: Field(lines[name], value) for name, value in values.items()}
    return fields, "\n" * text.count("\n", 0, fenced.end()) + text[fenced.end() :]


def _plain(node: yaml.Node, seen: set[int]) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return node.value.strip()
    if id(node) in seen:  # A few aliases of aliases can stand for gigabytes.
        raise _refusal("an alias repeats a list or a map", node)
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        return [_plain(member, seen) for member in node.value]
    found = {}
    for key, member in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _refusal("a key is not text", key)
        if key.value in found:
            raise _refusal(f"{key.value[:40]} is given twice", key)
        found[key.value] = _plain(member, seen)
    return found


def _refusal(problem: str, node: yaml.Node) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
