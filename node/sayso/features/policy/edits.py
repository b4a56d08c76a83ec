"""Edits the rules and the ontology, and reports which beliefs that changes."""

from collections.abc import Callable, Mapping
from typing import Any

from sayso.common.credentials import refuse_credentials
from sayso.core.context import Context
from sayso.core.to_results import effect_of
from sayso.features.policy.file.reading import read_document
from sayso.features.policy.file.writing import predicate_row
from sayso.features.policy.results import Revised
from sayso.projection.merges import OTHER_AREAS
from sayso.rules.claims import value_text
from sayso.rules.items import Fields, LocalPolicy, Name
from sayso_router.errors import SaysoError
from sayso_router.wire import cbor

# None removes an item.
Edit = Mapping[Name, Fields | None]

# The limit in `file/schema.json`. A policy with more rules could be exported but not imported.
_MAX_RULES = 256


def set_rule(context: Context, name: str, row: Fields, dry_run: bool) -> Revised:
    """A rule that exists keeps its place, and a new one comes last."""
    fields = checked_items(context, rule=[row])["rule", name]

    def edit(local: LocalPolicy) -> Edit:
        orders = {rule.name: rule.order for rule in local.rules.all}
        if name not in orders and len(orders) >= _MAX_RULES:
            raise SaysoError("bad-policy", f"a policy has at most {_MAX_RULES} rules: remove one")
        order = orders.get(name, max(orders.values(), default=-1) + 1)
        return {("rule", name): fields | {"order": order}}

    return revise(context, edit, dry_run)


def remove_rule(context: Context, name: str, dry_run: bool) -> Revised:
    def edit(local: LocalPolicy) -> Edit:
        if ("rule", name) not in local.items("rule"):
            raise SaysoError("no-entry", "there is no such rule: see `sayso policy export`")
        return {("rule", name): None}

    return revise(context, edit, dry_run)


def set_predicate(
    context: Context, predicate: str, given: Fields, *, remove: bool, dry_run: bool
) -> Revised:
    name = ("predicate", predicate)
    checked = checked_items(context, predicate={predicate: predicate_row(given)}).get(name, {})

    def edit(local: LocalPolicy) -> Edit:
        held = {} if remove else local.items("predicate").get(name, {})
        # An option that is given at its default is missing from `checked`, and so is removed.
        kept = {key: value for key, value in held.items() if key not in given}
        return {name: (kept | checked) or None}

    return revise(context, edit, dry_run)


def set_same_as(
    context: Context, subject: str, other: str, *, undo: bool, dry_run: bool
) -> Revised:
    [name] = checked_items(context, same_as=[{"subject": subject, "other": other}])

    def edit(local: LocalPolicy) -> Edit:
        held = local.items("same_as")
        if undo:
            return removal_of(local, ("same_as", subject, other), ("same_as", other, subject))
        order = max((each["order"] + 1 for each in held.values()), default=0)
        return {name: held.get(name, {"order": order})}

    def check() -> None:
        in_area = context.projection.merges.current().get(OTHER_AREAS)
        for each in in_area.refused if in_area and not undo else ():
            if each.merge == (subject, other):
                raise SaysoError(
                    "distinct",
                    f"that would join {each.because[0]!r} and {each.because[1]!r}, which are"
                    " distinct: if they are not, use `sayso ontology distinct --undo`",
                )

    return revise(context, edit, dry_run, check)


def removal_of(local: LocalPolicy, *names: tuple[str, ...]) -> Edit:
    if local.items("same_as", "distinct_from").keys().isdisjoint(names):
        raise SaysoError(
            "no-entry",
            "the ontology has no such entry: `sayso ontology show` lists them, and a correction"
            " that was claimed ends with `sayso decide ID reject`",
        )
    return dict.fromkeys(names)


def revise(
    context: Context,
    edit: Callable[[LocalPolicy], Edit],
    dry_run: bool,
    check: Callable[[], None] = lambda: None,
) -> Revised:
    """`check` runs in the transaction that makes the edit, and can undo it by raising."""
    with context.projection.tracking_changes(dry_run=dry_run) as changes:
        with context.projection.writing():
            made = write_edit(context, edit(context.projection.config.local()))
            context.projection.catch_up()
            check()
        effect = effect_of(context, changes, dry_run)
    words = describe_edit(made)
    return Revised(**vars(effect), set=words["set"], removed=words["removed"])


def write_edit(context: Context, edit: Edit) -> Edit:
    """Journals what differs from the policy in force, and returns it."""
    config = context.projection.config
    held = config.local().items()
    made = {name: fields for name, fields in edit.items() if held.get(name) != fields}
    refuse_credentials([each for each in made.items() if each[1] is not None])
    config.write_items(context.caller, made)
    return made


def checked_items(context: Context, **document: Any) -> dict[Name, Fields]:
    """Gives a command's options the same checks as a policy file.

    Call it before taking the write lock, because the validator is slow to import.
    """
    with context.router.db.reading():
        return read_document(cbor.normalise(document), context.names.address).items


def describe_edit(edit: Edit) -> dict[str, list[str]]:
    def words(name: Name) -> str:
        special = {"learned": "learned trust", "option": name[1]}
        return special.get(name[0]) or " ".join((name[0], *map(value_text, name[1:])))

    kept = list(dict.fromkeys(words(name) for name in edit if edit[name] is not None))
    gone = dict.fromkeys(words(name) for name in edit if edit[name] is None)
    return {"set": kept, "removed": [each for each in gone if each not in kept]}
