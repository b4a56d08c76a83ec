"""The methods of `Node` for trust and the policy."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Literal

from sayso.common import times
from sayso.common.credentials import refuse_credentials
from sayso.common.text_files import read_text
from sayso.core.arguments import StrPath
from sayso.core.base import NodeBase, operator_only
from sayso.core.to_results import effect_of, no_effect
from sayso.features.policy import edits
from sayso.features.policy.edits import checked_items, revise
from sayso.features.policy.file import reading
from sayso.features.policy.file.writing import write_toml
from sayso.features.policy.learning import learn_trust
from sayso.features.policy.ontology import describe_ontology
from sayso.features.policy.results import Learned, Ontology, PolicyText, Revised, TrustList
from sayso.features.policy.trust_list import replace_trust, set_trust, trust_list
from sayso.rules.items import CLAIMED_CORRECTIONS, Fields
from sayso.rules.trust import MAX_WEIGHT
from sayso_router import files
from sayso_router.errors import SaysoError
from sayso_router.progress import Progress, quiet
from sayso_router.wire import names

_MAX_FILE_CHARACTERS = 16 * 1024 * 1024


class PolicyApi(NodeBase):
    @operator_only
    def trust(
        self,
        who: str,
        *,
        areas: Sequence[str] = ("*",),
        weight: int = 1,
        voice: str | None = None,
        each_actor: bool = False,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> TrustList:
        """Count what a node, or one actor on it, claims.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Only in areas that match this pattern.
            weight: How much the voice counts against others.
            voice: A name that joins several entries into one voice.
            each_actor: Give every actor on the node a voice of its own.
            dry_run: Only show which beliefs would change.
        """
        if type(weight) is not int or not 1 <= weight <= MAX_WEIGHT:
            raise SaysoError("bad-weight", f"a weight is a whole number from 1 to {MAX_WEIGHT:,}")
        if voice is not None and (each_actor or not names.SESSION(voice)):
            rule = "a voice takes a name of 1 to 128 bytes, and cannot go with --each-actor"
            raise SaysoError("bad-voice", rule)
        refuse_credentials(voice)
        return set_trust(
            self._context,
            who,
            areas,
            dry_run,
            progress,
            weight=weight,
            voice=voice,
            each_actor=each_actor,
        )

    @operator_only
    def block(
        self,
        who: str,
        *,
        areas: Sequence[str] = ("*",),
        keep_existing: bool = False,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> TrustList:
        """Reject all that a node, or one actor on it, claims.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Only in areas that match this pattern.
            keep_existing: Keep what it has claimed so far, which it can then no longer withdraw.
            dry_run: Only show which beliefs would change.
        """
        return set_trust(self._context, who, areas, dry_run, progress, keep_existing=keep_existing)

    @operator_only
    def untrust(
        self,
        who: str,
        *,
        areas: Sequence[str] = (),
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> TrustList:
        """Make a node or an actor a stranger again.

        It lifts a block as well.

        Args:
            who: A nickname, a node id or self, with an optional actor@ in front.
            areas: Remove only the entry with exactly this pattern.
            dry_run: Only show which beliefs would change.
        """
        context, config = self._context, self._context.projection.config
        patterns = names.require_patterns(areas)
        with context.projection.tracking_changes(dry_run=dry_run) as changes:
            with context.projection.writing():
                node, actor = context.names.address(who)
                of_node = [each for each in config.trust().entries if each.node == node]
                # Untrusting a node also removes trust in its actors, but keeps blocks on them.
                removed = [
                    each
                    for each in of_node
                    if (each.actor == actor or not (actor or patterns or each.weight is None))
                    and (not patterns or each.pattern in patterns)
                ]
                if not removed and any(
                    each.weight and each.actor in (None, actor) for each in of_node
                ):
                    raise SaysoError(
                        "no-entry",
                        f"{context.names.label(node, actor)} is trusted by a wider entry, which"
                        " `sayso voices` shows: remove that, or make an exception with"
                        " `sayso block`",
                    )
                for each in removed:
                    config.write_trust(context.caller, each, remove=True)
            return trust_list(context, node, effect_of(context, changes, dry_run, progress))

    def voices(self) -> TrustList:
        """List who is trusted and who is blocked."""
        context = self._context
        with context.projection.reading():
            return trust_list(context, None, no_effect(context))

    def ontology_show(self, subject: str | None = None) -> Ontology:
        """Show the ontology, with the merges in force and refused.

        Args:
            subject: Only what concerns this subject, under any of its names.
        """
        return describe_ontology(self._context, subject)

    @operator_only
    def ontology_predicate(
        self,
        predicate: str,
        *,
        many: bool | None = None,
        schema: str | None = None,
        stale_after: timedelta | None = None,
        latest: bool | None = None,
        note: str | None = None,
        remove: bool = False,
        dry_run: bool = False,
    ) -> Revised:
        """Say what a predicate means here.

        What is not given stays as it was.

        Args:
            predicate: Its name.
            many: Whether it holds many values, whatever the claims say.
            schema: A JSON Schema. A value that does not meet it is rejected.
            stale_after: Older support is marked stale, and yields to any fresh support.
            latest: Count only each voice's latest claim.
            note: How to read it. It goes with whatever `recall` returns.
            remove: First forget all that was said of it.
            dry_run: Only show which beliefs would change.
        """
        span = None if stale_after is None else times.span(stale_after)
        given = _given(many=many, schema=schema, stale_after=span, latest=latest, note=note)
        if not (given or remove):
            raise SaysoError("usage", "say something of it, such as --many, or give --remove")
        return edits.set_predicate(self._context, predicate, given, remove=remove, dry_run=dry_run)

    @operator_only
    def ontology_subject(
        self, subject: str, *, note: str | None = None, remove: bool = False
    ) -> Revised:
        """Add a note on how to read a subject.

        Args:
            subject: Its name.
            note: It goes with whatever `recall` returns about the subject.
            remove: Remove the note.
        """
        if remove == (note is not None):
            raise SaysoError("usage", "give either --note or --remove")
        checked = {} if remove else checked_items(self._context, subject={subject: {"note": note}})
        edit = {("subject", subject): None, **checked}
        return revise(self._context, lambda _: edit, dry_run=False)

    @operator_only
    def ontology_same_as(
        self, subject: str, other: str, *, undo: bool = False, dry_run: bool = False
    ) -> Revised:
        """Merge a subject into another.

        The claims stay as they were made, so this can be undone.

        Args:
            subject: The name that becomes an alias.
            other: The name that both go by.
            undo: Part them again.
            dry_run: Only show which beliefs would change.
        """
        return edits.set_same_as(self._context, subject, other, undo=undo, dry_run=dry_run)

    @operator_only
    def ontology_distinct(
        self, subject: str, other: str, *, undo: bool = False, dry_run: bool = False
    ) -> Revised:
        """Keep two subjects apart, against any chain of merges.

        Args:
            subject: One subject.
            other: The other.
            undo: Allow them to be merged again.
            dry_run: Only show which beliefs would change.
        """
        items = checked_items(self._context, distinct_from=[{"subject": subject, "other": other}])
        return revise(
            self._context, lambda local: edits.removal_of(local, *items) if undo else items, dry_run
        )

    @operator_only
    def ontology_claims(
        self, *, on: bool = False, off: bool = False, dry_run: bool = False
    ) -> Revised:
        """Let trusted voices merge subjects and keep them apart.

        Believed claims with the predicates same_as and distinct_from then act as corrections in
        their own area. Their value is the other subject.

        Args:
            on: Let them.
            off: Count only the operator's own corrections, as a new node does.
            dry_run: Only show which beliefs would change.
        """
        if on == off:
            raise SaysoError("usage", "give either --on or --off")
        return revise(self._context, lambda _: {CLAIMED_CORRECTIONS: {} if on else None}, dry_run)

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
        if remove:
            return edits.remove_rule(self._context, name, dry_run)
        row = _given(name=name, area=area, predicate=predicate, author=author, method=method)
        row |= _given(confidence_from=confidence_from, confidence_below=confidence_below)
        row |= _given(verdict=verdict, weight=weight, voices=voices, may_replace=may_replace)
        return edits.set_rule(self._context, name, row, dry_run)

    def policy_export(self, file: StrPath | None = None) -> PolicyText:
        """Write trust, rules, the ontology and learned trust as TOML.

        Args:
            file: Where to write it. By default it is printed.
        """
        context = self._context
        config, router = context.projection.config, context.router
        with context.projection.reading():
            entries = config.trust().entries
            text = write_toml(config.local(), entries, router.node, router.directory.nickname)
        if file is None:
            return PolicyText(text=text, file=None)
        context.home.refuse_own_file(Path(file))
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
        context = self._context
        text = read_text(Path(file))
        if len(text) > _MAX_FILE_CHARACTERS:
            raise SaysoError("too-large", f"{file} is over 16 MiB, so it is hardly a policy")
        with context.router.db.reading():
            document = reading.read_toml(text, str(file), context.names.address)
        with context.projection.tracking_changes(dry_run=dry_run) as changes:
            with context.projection.writing():
                held = context.projection.config.local().items()
                made = edits.write_edit(context, dict.fromkeys(held) | document.items)
                words = edits.describe_edit(made)
                if document.trust is not None:
                    for change, entries in replace_trust(context, document.trust).items():
                        words[change] += entries
            effect = effect_of(context, changes, dry_run)
        return Revised(**vars(effect), set=words["set"], removed=words["removed"])

    def policy_schema(self) -> PolicyText:
        """Print the JSON Schema of the policy file, for an editor."""
        return PolicyText(text=reading.schema_text(), file=None)

    @operator_only
    def policy_learn(
        self,
        *,
        area: str | None = None,
        undo: bool = False,
        dry_run: bool = False,
        progress: Progress = quiet,
    ) -> Learned:
        """Weigh the trusted voices by their record.

        Each area is learned apart, from how its voices agree. The result only chooses among values
        that trusted voices gave, so it admits no stranger.

        Args:
            area: Only areas that match this pattern.
            undo: Forget what was learned, and go back to the plain weights.
            dry_run: Only show the records, and which beliefs would change.
        """
        return learn_trust(self._context, area, progress, undo=undo, dry_run=dry_run)


def _given(**options: object) -> Fields:
    return {name: value for name, value in options.items() if value is not None}
