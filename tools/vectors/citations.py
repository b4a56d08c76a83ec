"""Citations, the files that they are checked against, and plain paths (notes.md)."""

from tools.vectors.cast import Json, digest
from tools.vectors.pulse import mark

REPOSITORY = mark("origin", "example.org/team/shop")

_BOM = b"\xef\xbb\xbf"
_FILE = b"import tax\ndef total():\n    return 1\nprint(total())\n"
_FUNCTION = b"def total():\n    return 1\n"

_PLAIN = [
    *("a", "src/shop.py", "docs/read me.md", "caf\u00e9/\U0001f6d2.txt", "app/[id]/*.tsx"),
    *(".env", ".gitignore", ".github/ci.yml", "shop.git/a", "git/a", "a..b", "..a/b", "~/a", "-a"),
]
_NOT_PLAIN = [
    *("", "/", "/a", "a/", "a//b", ".", "./a", "a/./b", "a/.", "..", "../a", "a/../b", "a/.."),
    *(".git", ".git/config", "a/.git/config", "a/.git", ".GIT/config", ".Git/config"),
    *("a\\b", "..\\a", "C:/a", "a:b", "a\0b"),
]


def citation(text: bytes = _FILE, *lines: int) -> Json:
    """`text` is the cited text, written out: nothing here finds the lines of a file."""
    place = {"repository": [REPOSITORY], "path": "src/shop.py"}
    cited = {"size": len(text), "hash": digest(text).hex()}
    return place | ({"lines": list(lines)} if lines else {}) | cited


def citations() -> list[Json]:
    whole, part, first = citation(), citation(_FUNCTION, 2, 3), citation(b"import tax\n", 1, 1)
    crlf = _FILE.replace(b"\n", b"\r\n")
    unchanged = [
        ("whole file", whole, _FILE),
        ("lines", part, _FILE),
        ("lines that are all of the file", citation(_FILE, 1, 4), _FILE),
        ("BOM", whole, _BOM + _FILE),
        ("BOM before the cited line", first, _BOM + _FILE),
        ("CRLF", whole, crlf),
        ("CRLF in lines", part, crlf),
        ("trailing blanks", whole, _FILE.replace(b"\n", b" \t\r \r\n")),
        ("no final newline", whole, _FILE[:-1]),
        ("no final newline after the cited lines", part, b"import tax\n" + _FUNCTION[:-1]),
        ("empty file", citation(b""), b""),
        ("only a BOM is an empty file", citation(b""), _BOM),
        ("only a newline is one line", citation(b"\n", 1, 1), b"\n"),
        ("blanks after the last newline are a line", citation(b"a\n\n"), b"a\n "),
        ("lines moved down", part, b"# Shop\n\n" + _FILE),
        ("lines moved up", part, _FUNCTION + b"import tax\n"),
        ("lines moved up from beyond the end", citation(_FUNCTION, 90, 91), _FILE),
        ("lines after others of their size", part, _FUNCTION.replace(b"1", b"2") + _FUNCTION),
        ("an edit outside the lines", part, _FILE.replace(b"tax", b"duty")),
        ("a lone CR stays in its line", citation(b"a\rb\n", 1, 1), b"a\rb\nc\n"),
        ("size is in bytes", citation(b"caf\xc3\xa9\n", 2, 2), b"a\ncaf\xc3\xa9\n"),
        ("not UTF-8", citation(b"caf\xe9\0\n"), b"caf\xe9\0\r\n"),
    ]
    changed = [
        ("an edit outside the lines, for the whole file", whole, _FILE.replace(b"tax", b"duty")),
        ("an edit of the same size", whole, _FILE.replace(b"1", b"2")),
        ("an edit of the same size in the lines", part, _FILE.replace(b"1", b"2")),
        ("the whole file is now a part", whole, b"# Shop\n" + _FILE),
        ("an empty line at the end", whole, _FILE + b"\n"),
        ("an empty line among the lines", part, _FILE.replace(b":\n", b":\n\n")),
        ("lines in another order", part, b"    return 1\ndef total():\n"),
        ("the text starts within a line", part, b"async " + _FUNCTION),
        ("changed indentation", part, _FILE.replace(b"    ", b"  ")),
        ("a tab for the indentation", whole, _FILE.replace(b"    ", b"\t")),
        ("a lone CR ends no line", whole, _FILE.replace(b"\n", b"\r")),
        ("U+2028 ends no line", citation(b"a\nb\n"), b"a\xe2\x80\xa8b\n"),
        ("a form feed is no blank", citation(b"a\n"), b"a\x0c\n"),
        ("a no-break space is no blank", citation(b"a\n"), b"a\xc2\xa0\n"),
        ("a second BOM stays", whole, _BOM + _BOM + _FILE),
        ("a BOM in a later line stays", first, b"\n" + _BOM + _FILE),
        ("emptied file", whole, b""),
        ("an empty file has no first line", citation(b"\n", 1, 1), b""),
        ("a newline is not an empty file", citation(b""), b"\n"),
        ("a range longer than the file", citation(_FILE, 1, 5), _FILE),
        ("the longest range", citation(_FILE, 1, 2**53 - 1), _FILE),
        ("the right text with the wrong number of lines", citation(_FUNCTION, 2, 2), _FILE),
        ("a right hash with a wrong size", whole | {"size": len(_FILE) + 1}, _FILE),
        ("a right hash with a wrong size, for lines", part | {"size": len(_FUNCTION) - 1}, _FILE),
    ]
    return [
        {"name": name, "citation": cited, "file": file, "unchanged": result}
        for result, cases in [(True, unchanged), (False, changed)]
        for name, cited, file in cases
    ]


def paths() -> Json:
    return {"plain": _PLAIN, "not_plain": _NOT_PLAIN}
