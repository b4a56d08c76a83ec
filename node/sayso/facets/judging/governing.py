"""The policy as a whole: rules, and the TOML file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from sayso.facets.base import StrPath, operator_only
from sayso.facets.judging.revising import Edit, Revising, in_words
from sayso.importers.text import read_text
from sayso.policy_file import reading
from sayso.policy_file.writing import rule_row, write_toml
from sayso.results.governing import PolicyText, Revised
from sayso.rules.items import LocalPolicy
from sayso.rules.trust import Entry
from sayso_router import files
from sayso_router.errors import SaysoError

_LONGEST_FILE = 16 * 1024 * 1024


class Governing(Revising):
    @operator_only
    def policy_rule(
        self,
        name: str,
        *,
        area: str | None = None,
        predicate: str | None = None,
        author: str | None = None,
        method: str | None = None,
        confidence_from: int | None = None,
        confidence_below: int | None = None,
        verdict: Literal["accept", "defer", "reject"] | None = None,
        weight: int | None = None,
        voices: int | None = None,
        may_replace: bool = False,
        remove: bool = False,
        dry_run: bool = False,
    ) -> Revised:
        """Add a rule after the others, or replace the one of that name.

        For each effect, the first rule that matches and has that effect decides.

        Args:
            name: Shown in the verdicts that it gives.
            area: If the area matches this pattern.
            predicate: If the predicate matches this, with * for any run of characters.
            author: If it was observed by this node, or actor@node.
            method: If the method matches this. A conclusion's is `concluded`.
            confidence_from: If the confidence is this or more.
            confidence_below: If the confidence is under this. A conclusion's is 0.
            verdict: Then give this. `accept` overrides later rules, but admits no stranger.
            weight: Then count it with this weight.
            voices: Then believe a value only when so many independent voices give it.
            may_replace: Then let the author replace other nodes' proposals.
            remove: Remove the rule.
            dry_run: Only show which beliefs would change.
        """
        options = {
            "area": area,
            "predicate": predicate,
            "author": author,
            "method": method,
            "confidence_from": confidence_from,
            "confidence_below": confidence_below,
            "verdict": verdict,
            "weight": weight,
            "voices": voices,
            "may_replace": may_replace,
        }
        row = {"name": name} | {key: value for key, value in options.items() if value is not None}

        def edit(local: LocalPolicy) -> Edit:
            orders = {rule.name: rule.order for rule in local.rules.all}
            if remove and name not in orders:
                raise SaysoError("no-entry", "there is no such rule: see `sayso policy export`")
            if remove:
                return {("rule", name): None}
            others = [rule_row(r, self._router.node) for r in local.rules.all if r.name != name]
            fields = self._checked(rule=[*others, row])["rule", name]
            order = orders.get(name, max(orders.values(), default=-1) + 1)
            return {("rule", name): fields | {"order": order}}

        return self._revise(edit, dry_run)

    def policy_export(self, file: StrPath | None = None) -> PolicyText:
        """Write trust, rules, the ontology and learned trust as TOML.

        Args:
            file: Where to write it. By default it is printed.
        """
        config, router = self._projection.config, self._router
        with self._projection.reading():
            entries = config.trust().entries
            text = write_toml(config.local(), entries, router.node, router.directory.nickname)
        if file is None:
            return PolicyText(text=text, file=None)
        self._home.refuse_own_file(Path(file))
        with files.replacing(Path(file)) as draft:
            draft.write_text(text, encoding="utf-8")
        return PolicyText(text=None, file=str(file))

    @operator_only
    def policy_import(self, file: StrPath, *, dry_run: bool = False) -> Revised:
        """Make the policy what a TOML file says.

        What the file leaves out is removed, except that a file with no [[trust]] leaves trust as it
        is. A mistake names its line and changes nothing.

        Args:
            file: As `sayso policy export` writes it.
            dry_run: Only show which beliefs would change.
        """
        text = read_text(Path(file))
        if len(text) > _LONGEST_FILE:
            raise SaysoError("too-large", f"{file} is over 16 MiB, so it is hardly a policy")
        with self._router.db.reading():
            document = reading.read_toml(text, str(file), self._address)
        with self._projection.trial(keep=not dry_run) as before:
            held = self._projection.config.local().items()
            words = in_words(self._write_edit(dict.fromkeys(held) | document.items))
            if document.trust is not None:
                for way, entries in self._make_trust(document.trust).items():
                    words[way] += entries
            effect = self._effect(before, dry_run)
        return Revised(**effect, **words)

    def policy_schema(self) -> PolicyText:
        """Print the JSON Schema of the policy file, for an editor."""
        return PolicyText(text=reading.schema_text(), file=None)

    def _make_trust(self, wanted: Sequence[Entry]) -> dict[str, list[str]]:
        config = self._projection.config
        held = config.trust().entries
        # A block that spares the past keeps the place in the journal that it has.
        cuts = {each[:3]: each.after for each in held if each.after}
        tip = self._router.journal.tip().pos
        wanted = [e._replace(after=cuts.get(e[:3], tip)) if e.after == 0 else e for e in wanted]
        differing = {each[:3] for each in set(held).symmetric_difference(wanted)}
        kept = {each[:3] for each in wanted}
        gone = [each for each in held if each[:3] not in kept]
        new = sorted((e for e in wanted if e[:3] in differing), key=lambda each: each.after or 0)
        for each in held:
            if each[:3] in differing:
                config.write_trust(self._caller, each, remove=True)
        for each in new:
            config.write_trust(self._caller, each)
        return {
            way: [
                f"{'trust' if e.weight else 'block'} {self._label(e.node, e.actor)} in {e.pattern}"
                for e in entries
            ]
            for way, entries in (("set", new), ("removed", gone))
        }
