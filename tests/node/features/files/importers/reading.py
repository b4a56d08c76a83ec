import pytest

from sayso import SaysoError
from sayso.features.files.importers.formats import read_files


def read_rows(path):
    """All the rows of a small file, without a node."""
    return [
        row._replace(confidence=file.bare_one) if row.is_bare_one else row
        for file in read_files(path)
        for row in list(file.rows)
    ]


def refusal(node, path, **options):
    """The message with which an import fails, having checked that it wrote nothing."""
    before = node.status().emissions
    with pytest.raises(SaysoError) as caught:
        node.import_file(path, **options)
    assert node.status().emissions == before
    return caught.value.text


def observed(node):
    """Subject, predicate, value and source of each observation."""
    contents = (each.content for each in node.log(kind="observation", all=True).emissions)
    return [
        (*map(each["statement"].get, ("subject", "predicate", "value")), each.get("source"))
        for each in contents
    ]


def starts(node, subject):
    """From when each live note on a subject holds."""
    proposals = node.why(subject, "note").proposals
    return {each.value: each.valid_from for each in proposals if each.verdict}
