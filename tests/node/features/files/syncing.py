from tests.support import held

HEADER = "subject,predicate,value,actor,confidence\n"


def sections(*names):
    return "".join(f"# {name}\nAbout {name}.\n\n" for name in names)


def headings(node):
    notes = (value for _, predicate, value in held(node) if predicate == "note")
    return sorted(each.partition("\n")[0].lstrip("# ") for each in notes)


def sync(node, path, **options):
    result = node.import_file(path, sync=True, **options)
    return result.imported, result.retracted
