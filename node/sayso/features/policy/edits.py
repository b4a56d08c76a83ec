"""How the local policy is changed, shared by the commands that change it."""

from collections.abc import Callable, Mapping
from typing import Any

from sayso.common.credentials import refuse_credentials
from sayso.core.context import Context
from sayso.core.to_results import effect_of
from sayso.features.policy.file.reading import read_document
from sayso.features.policy.results import Revised
from sayso.rules.claims import value_text
from sayso.rules.items import Fields, LocalPolicy, Name
from sayso_router.wire import cbor

# None removes an item.
Edit = Mapping[Name, Fields | None]


def revise(
    context: Context,
    edit: Callable[[LocalPolicy], Edit],
    dry_run: bool,
    check: Callable[[], None] = lambda: None,
) -> Revised:
    """`check` sees the outcome, and undoes it by raising."""
    with context.projection.tracking_changes(dry_run=dry_run) as before:
        made = write_edit(context, edit(context.projection.config.local()))
        effect = effect_of(context, before, dry_run)
        check()
    return Revised(**effect, **in_words(made))


def write_edit(context: Context, edit: Edit) -> Edit:
    """Journals what differs from the policy in force, and returns it."""
    config = context.projection.config
    held = config.local().items()
    made = {name: fields for name, fields in edit.items() if held.get(name) != fields}
    refuse_credentials([each for each in made.items() if each[1] is not None], allowable=False)
    config.write_items(context.caller, made)
    return made


def checked_items(context: Context, **document: Any) -> dict[Name, Fields]:
    """A command's options pass the same checks as a file."""
    return read_document(cbor.normalise(document), context.names.address).items


def in_words(edit: Edit) -> dict[str, list[str]]:
    def words(name: Name) -> str:
        parts = map(value_text, name[1:])
        return {"learned": "learned trust", "option": name[1]}.get(name[0]) or " ".join(
            (name[0], *parts)
        )

    kept = list(dict.fromkeys(words(name) for name in edit if edit[name] is not None))
    gone = dict.fromkeys(words(name) for name in edit if edit[name] is None)
    return {"set": kept, "removed": [each for each in gone if each not in kept]}
