"""Parses a shell command into statements, whose words are still quoted and unexpanded.

tree-sitter decides what is quoted, nested or a here-document. Its grouping of the rest is not
used, because it differs from bash's on ordinary input: it hangs a redirection on a whole list,
splits the word `$A/$B/c`, and can join the line after a long pipeline to that pipeline. So words
are joined here where their pieces touch, and a statement ends at an operator or a line's end.

The grammar cannot read two here-documents on one line, or one whose line goes on after a `;` or a
`)`. The lines of such a document may be taken for commands.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

# Stands for text that only running the command would tell. No real argument can contain it.
UNKNOWN = "\0"
MOST_BYTES = 256 * 1024
MOST_DEPTH = 20
_MOST_NODES = 20_000
# The parser takes quadratic time on some input. After this much CPU time, only the start is read.
_PARSE_SECONDS = 0.1
_START_BYTES = 1024
# The grammar's scanner crashes on some characters beyond ASCII, such as an emoji after a brace.
# So the parser sees letters in their place, and the text is taken from the original by position.
_TO_ASCII = bytes(byte if 0 < byte < 128 else ord("x") for byte in range(256))

_ENDINGS = {";", "&", "&&", "||", "|", "|&", ";;", ";&", ";;&", "(", ")"}
_REDIRECTIONS = {"<", ">", ">>", ">|", "&>", "&>>", ">&", "<&", "<<<", "<<", "<<-"}
_SKIPPED = {"comment", "file_descriptor", "heredoc_end", ">&-", "<&-"}
_SUBSTITUTIONS = {"command_substitution", "process_substitution"}
# Each is one piece of a word, in which only a substitution can run anything.
_WHOLE = {"string", "expansion", "arithmetic_expansion", "array", "test_command"}
_UNCLOSED = (b"'", b'"', b"`", b"$'")
# Substitutions whose output is known without running them, as variables that the reader sets.
_KNOWN_OUTPUT = {b"pwd": b"${PWD}", b"git rev-parse --show-toplevel": b"${_TREE_ROOT}"}


class Statement:
    """`ending` is the operator after it. Each redirection is an operator and a word."""

    def __init__(self) -> None:  # Importing dataclasses would add 9 ms to the hook.
        self.words: list[str] = []
        self.redirections: list[tuple[str, str]] = []
        self.here_document: str | None = None
        self.ending = ";"


class Block(NamedTuple):
    kind: Literal["subshell", "loop", "function"]
    body: "Script"
    name: str = ""


Script = list[Statement | Block]


@lru_cache(maxsize=8)  # The hook asks several questions about one command.
def parse(command: str) -> Script:
    """Of a command that is broken or past a limit, the statements that come before that."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    whole = command[: MOST_BYTES + 1].encode(errors="replace")
    deadline = time.thread_time() + _PARSE_SECONDS

    def parse_start(size: int, is_timed: bool) -> Script:
        seen = _hide_false_endings(whole[:size].translate(_TO_ASCII))
        tree = Parser(Language(tree_sitter_bash.language())).parse(
            lambda at, _: seen[at : at + 256],
            progress_callback=lambda *_: is_timed and time.thread_time() > deadline,
        )
        grouper = _Grouper(whole, iter(range(_MOST_NODES)), 0)
        return grouper.read(tree.root_node.children, is_cut=len(whole) > size)

    with suppress(ValueError):  # The parser was stopped.
        return parse_start(MOST_BYTES, True)
    return parse_start(_START_BYTES, False)


def _hide_false_endings(seen: bytes) -> bytes:
    """The grammar would end a here-document at any line whose first word starts as its mark does.

    So the parser is shown another first letter there.
    """
    marks = dict.fromkeys(re.findall(rb"""<<-?[ \t]*['"\\]?([A-Za-z_]\w{0,40})""", seen))
    for mark in list(marks)[:20]:
        false_ending = rb"(?m)^(\t* [ \t]*(?=%b)|\t*(?=%b[^\r\n)]))." % (mark, mark)
        seen = re.sub(false_ending, rb"\1y" if mark.startswith(b"x") else rb"\1x", seen)
    return seen


class _Grouper:
    """Groups the leaves of one block's nodes into words and statements."""

    def __init__(self, source: bytes, allowance: Iterator[int], depth: int) -> None:
        self._source, self._allowance, self._depth = source, allowance, depth
        self._script: Script = []
        self._statement = self._awaits_document = Statement()
        self._pieces: list[bytes] = []
        self._redirection = ""
        self._position: int | None = None

    def read(self, nodes: list["Node"], *, is_cut: bool = False) -> Script:
        """A statement that was cut short is dropped, as its end might have said `--dry-run`."""
        waiting = nodes[::-1] if self._depth <= MOST_DEPTH else []
        while waiting:
            node = waiting.pop()
            if next(self._allowance, None) is None or self._is_unclosed_quote(node):
                self._cross_gap(node)
                return self._script
            waiting += reversed(self._take(node))
        if not is_cut:
            self._end_statement(";")
        return self._script

    def _is_unclosed_quote(self, node: "Node") -> bool:
        if node.is_error and not node.child_count:
            return self._source.startswith(_UNCLOSED, node.start_byte)
        return node.type in ('"', "`")

    def _take(self, node: "Node") -> list["Node"]:
        """Returns the nodes to read in this one's place."""
        kind = node.type
        is_whole = kind in _WHOLE or kind in _SUBSTITUTIONS or self._is_arithmetic(node)
        if kind == "case_item":  # Its patterns are no command.
            self._end_statement(";")
            closing = next((at for at, n in enumerate(node.children) if n.type == ")"), 0)
            return node.children[closing:]
        if kind == "c_style_for_statement":  # In its head, `>` compares.
            return node.children[-1:]
        if kind in ("subshell", "do_group", "function_definition"):
            self._end_statement(";")
            self._script.append(self._block(node))
            self._position = node.end_byte
        elif kind == "heredoc_body":
            self._end_statement(";")
            self._awaits_document.here_document = self._text(node).decode(errors="replace")
            self._hide_substitutions(node)
        elif node.child_count and not is_whole:
            return node.children
        elif not node.is_missing:
            self._take_leaf(node)
        return []

    def _is_arithmetic(self, node: "Node") -> bool:
        return node.type == "compound_statement" and self._source.startswith(b"((", node.start_byte)

    def _block(self, node: "Node") -> Block:
        if node.type == "function_definition":
            name = self._text(node.named_children[0]).decode(errors="replace")
            return Block("function", self._nested(node.named_children[1:]), name)
        return Block("loop" if node.type == "do_group" else "subshell", self._nested(node.children))

    def _nested(self, nodes: list["Node"]) -> Script:
        return _Grouper(self._source, self._allowance, self._depth + 1).read(nodes)

    def _cross_gap(self, node: "Node") -> None:
        """Space before the node ends a word, and a line break ends a statement."""
        # A word that starts with a backslash comes with the line break before it.
        text = self._text(node)
        start = node.end_byte - len(text.lstrip())
        gap = self._source[start if self._position is None else self._position : start]
        if gap := gap.replace(b"\\\n", b""):
            self._end_word()
        if b"\n" in gap:
            self._end_statement(";")
        self._position = node.end_byte

    def _take_leaf(self, node: "Node") -> None:
        self._cross_gap(node)
        if node.type in _ENDINGS:
            self._end_statement(node.type)
        elif node.type in _REDIRECTIONS:
            self._end_word()
            self._redirection = node.type
            if node.type in ("<<", "<<-"):
                self._awaits_document = self._statement
        elif node.type not in _SKIPPED:
            self._pieces.append(self._hide_substitutions(node).lstrip())

    def _hide_substitutions(self, node: "Node") -> bytes:
        """Adds the node's substitutions to the script, and returns its text without them."""
        pieces, position, waiting = [], node.start_byte, [node]
        while waiting and next(self._allowance, None) is not None:
            each = waiting.pop()
            if each.type not in _SUBSTITUTIONS:
                waiting += reversed(each.children)
                continue
            self._script.append(Block("subshell", self._nested(each.children[1:-1])))
            text = self._text(each)
            start = each.end_byte - len(text.lstrip())
            output = _KNOWN_OUTPUT.get(text.strip(b"$()` "), UNKNOWN.encode())
            pieces += [self._source[position:start], output]
            position = each.end_byte
        return b"".join([*pieces, self._source[position : node.end_byte]])

    def _text(self, node: "Node") -> bytes:
        return self._source[node.start_byte : node.end_byte]

    def _end_word(self) -> None:
        if word := b"".join(self._pieces).decode(errors="replace"):
            if self._redirection:
                self._statement.redirections.append((self._redirection, word))
            else:
                self._statement.words.append(word)
            self._redirection = ""
        self._pieces = []

    def _end_statement(self, ending: str) -> None:
        self._end_word()
        if self._statement.words or self._statement.redirections:
            self._statement.ending = ending
            self._script.append(self._statement)
        self._statement, self._redirection = Statement(), ""
