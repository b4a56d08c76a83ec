import pytest

from sayso import SaysoError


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
