"""How the local policy is changed, shared by the commands that change it."""

from collections.abc import Callable, Mapping
from typing import Any

from sayso.credentials import refuse_credentials
from sayso.facets.views import Views
from sayso.policy_file.reading import read_document
from sayso.results.governing import Revised
from sayso.rules.claims import value_text
from sayso.rules.items import Fields, LocalPolicy, Name
from sayso_router.wire import cbor

# None removes an item.
Edit = Mapping[Name, Fields | None]


class Revising(Views):
    def _revise(
        self,
        edit: Callable[[LocalPolicy], Edit],
        dry_run: bool,
        check: Callable[[], None] = lambda: None,
    ) -> Revised:
        """`check` sees the outcome, and undoes it by raising."""
        with self._projection.trial(keep=not dry_run) as before:
            made = self._write_edit(edit(self._projection.config.local()))
            effect = self._effect(before, dry_run)
            check()
        return Revised(**effect, **in_words(made))

    def _write_edit(self, edit: Edit) -> Edit:
        """Journals what differs from the policy in force, and returns it."""
        config = self._projection.config
        held = config.local().items()
        made = {name: fields for name, fields in edit.items() if held.get(name) != fields}
        refuse_credentials([each for each in made.items() if each[1] is not None], allowable=False)
        config.write_items(self._caller, made)
        return made

    def _checked(self, **document: Any) -> dict[Name, Fields]:
        """A command's options pass the same checks as a file."""
        return read_document(cbor.normalise(document), self._address).items


def in_words(edit: Edit) -> dict[str, list[str]]:
    def words(name: Name) -> str:
        parts = map(value_text, name[1:])
        return {"learned": "learned trust", "option": name[1]}.get(name[0]) or " ".join(
            (name[0], *parts)
        )

    kept = list(dict.fromkeys(words(name) for name in edit if edit[name] is not None))
    gone = dict.fromkeys(words(name) for name in edit if edit[name] is None)
    return {"set": kept, "removed": [each for each in gone if each not in kept]}
