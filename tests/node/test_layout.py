"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

from sayso import Node
from sayso.core.base import NodeBase
from sayso.operations import OPERATIONS

ROOT = Path(__file__).parents[2]
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for package in ("node", "router")
    for path in (ROOT / package).rglob("*.py")
}
STORES = re.compile(r"router/sayso_router/store/|node/sayso/(projection/|features/\w+/store\.py)")
STATEMENT = re.compile(
    r"\b(SELECT |INSERT |REPLACE INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA |(CREATE|DROP) TABLE)"
)
QUERY_METHOD = re.compile(
    r"rows?|(rows|set)_for|has_(rows|table)|value|column|scan|run(_many|_script)?"
)
READS_A_BODY = re.compile(r"SALT_BYTES|bodies\.read\(|instr\(|\.(containing|bodies)\(")


def sql_lines(source):
    """The lines with a statement in a string, or a call that hands one to the database."""
    return sorted(
        each.lineno
        for each in ast.walk(ast.parse(source))
        if (isinstance(each, ast.Constant) and STATEMENT.search(str(each.value)))
        or (
            isinstance(each, ast.Attribute)
            and QUERY_METHOD.fullmatch(each.attr)
            and re.search(r"(^|[._])db$", ast.unparse(each.value))
        )
    )


@pytest.mark.parametrize(
    "source", ['query = f"SELECT pos FROM {table}"', "context.router.db.rows(query)"]
)
def test_sql_is_recognised(source):
    assert sql_lines(source) == [1]


def test_sql_stands_only_in_the_stores():
    outside = {name: sql_lines(text) for name, text in SOURCES.items() if not STORES.match(name)}
    assert {name: lines for name, lines in outside.items() if lines} == {}


def test_only_one_module_of_the_node_reads_bodies():
    readers = [
        name
        for name, text in SOURCES.items()
        if name.startswith("node/")
        and READS_A_BODY.search(text.replace("mailboxes.containing", ""))
    ]
    assert readers == ["node/sayso/projection/contents.py"]


def test_each_feature_adds_only_public_methods_of_its_own():
    assert {each.__bases__ for each in Node.__bases__} == {(NodeBase,)}
    names = Counter(n for each in Node.__bases__ for n in vars(each) if not n.startswith("__"))
    assert [name for name, count in names.items() if count > 1 or name.startswith("_")] == []


def test_each_features_class_is_named_after_its_folder():
    for each in Node.__bases__:
        *_, folder, module = each.__module__.split(".")
        assert (module, each.__name__) == ("api", f"{folder.title()}Api")


def test_the_architecture_page_shows_a_real_operation():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    excerpts = re.findall(r"^# (features/\S+)\n(.+?)(?=\n\n\n|\n```)", page, re.M | re.S)
    excerpts += [("operations.py", row) for row in re.findall(r"`(Operation\(.+?\))`", page)]
    assert len(excerpts) == 3
    for file, code in excerpts:
        assert " ".join(code.split()) in " ".join(SOURCES[f"node/sayso/{file}"].split())


def test_the_architecture_page_names_every_part_of_the_router_and_every_feature():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    parts = {Path(name).parts[2].removesuffix(".py") for name in SOURCES if "router/" in name}
    classes = {each.__name__ for each in Node.__bases__} - {"BriefingApi"}
    assert (parts - {"__init__"}) | classes <= set(re.findall(r"`(\w+)/?`", page))


def test_every_operation_is_a_method_of_node():
    for each in OPERATIONS.values():
        assert getattr(Node, each.function.__name__) is each.function
