"""Notes, and recall: the beliefs that bear on a question, quoted for a prompt."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from sayso import times
from sayso.facets.memory.claiming import Claiming
from sayso.facets.views import Views
from sayso.facets.writing import Writing
from sayso.recall import text as recall_text
from sayso.results.claiming import Claimed
from sayso.results.knowing import Belief
from sayso.results.recalling import Recall, Recalled
from sayso.rules.fold import Folded, Key
from sayso.rules.items import LocalPolicy
from sayso.rules.ontology import NOTE, RESERVED
from sayso_router.errors import SaysoError
from sayso_router.wire import names

# The subject of a note that is about nothing in particular.
_NOTES = "notes"
_LONGEST_QUERY = 10_000
_LARGEST_BUDGET = 1_000_000
# A match this much weaker than the best one is noise.
_WEAKEST = 0.25
# Links are followed from the best few matches, and rank below the match that they came from.
_LINKED_FROM, _LINKED_EACH, _LINK_SHARE = 5, 8, 0.5

# A score, a belief, and the subject that led to it.
_Hit = tuple[float, Key, Folded, str | None]


class Recalling(Claiming, Views, Writing):
    def note(
        self,
        text: str,
        *,
        about: str | None = None,
        area: str | None = None,
        allow_secret: bool = False,
    ) -> Claimed:
        """Keep a lesson in prose.

        It is a claim that replaces nothing. Noting the same text again adds no second belief.

        Args:
            text: The lesson.
            about: The subject that it concerns.
            area: The topic, which decides who gets it and whose trust applies.
            allow_secret: Sign it even if it looks like a credential.
        """
        if not isinstance(text, str) or not text.strip():
            raise SaysoError("bad-note", "a note needs some text")
        if recall_text.is_quoted_from_recall(text):
            raise SaysoError(
                "already-known",
                "that is the output of `recall`, so it is in memory already: note only what is new",
            )
        subject = _NOTES if about is None else about
        return self.claim(
            subject,
            NOTE,
            text.strip(),
            area=area,
            also=True,
            method="noted",
            allow_secret=allow_secret,
        )

    def recall(self, query: str, *, budget: int = 2000, area: str | None = None) -> Recall:
        """Find the beliefs that bear on a question, quoted for a prompt.

        It never returns what is pending, rejected, replaced or erased.

        Args:
            query: A question, or some words.
            budget: At most this many characters of text.
            area: Only areas that match this pattern.
        """
        if type(budget) is not int or not 1 <= budget <= _LARGEST_BUDGET:
            raise SaysoError("bad-budget", f"a budget is 1 to {_LARGEST_BUDGET:,} characters")
        if len(query) > _LONGEST_QUERY:
            raise SaysoError("too-large", f"a question is at most {_LONGEST_QUERY:,} characters")
        pattern = names.require("pattern", area) if area else None
        with self._projection.reading():
            hits = self._hits(query, pattern)
            local, now = self._projection.config.local(), times.moment(self._router.now())
            beliefs = self._beliefs((key, folded) for _, key, folded, _ in hits)
            pending = self._projection.verdicts.count_deferred(pattern)
        found = [_recalled(b, hit[3], local, now) for b, hit in zip(beliefs, hits, strict=True)]
        shown, text = recall_text.fit(found, budget, now)
        return Recall(beliefs=shown, text=text, omitted=len(found) - len(shown), pending=pending)

    def _hits(self, query: str, pattern: str | None) -> list[_Hit]:
        beliefs = self._projection.beliefs
        ranked = beliefs.search.ranked(query, pattern)
        strong = [(ref, score) for ref, score in ranked if score >= _WEAKEST * ranked[0][1]]
        found = beliefs.by_ref(ref for ref, _ in strong)
        hits: list[_Hit] = [(score, *found[ref], None) for ref, score in strong]
        hits += self._linked(hits[:_LINKED_FROM])
        hits.sort(key=lambda hit: (-hit[0], hit[2].stale))
        unique: dict[object, _Hit] = {}
        for hit in hits:
            unique.setdefault((hit[1], hit[2].winner and hit[2].winner.value), hit)
        return list(unique.values())

    def _linked(self, hits: Sequence[_Hit]) -> Iterator[_Hit]:
        """A value that is itself a subject brings in what its own area believes about that."""
        for score, (area, subject, _), folded, _ in hits:
            value = json.loads(folded.winner.value) if folded.winner else None
            for name in value[:_LINKED_EACH] if isinstance(value, list) else [value]:
                if isinstance(name, str) and name != subject:
                    rows = self._projection.beliefs.page(
                        subject=name, pattern=area, limit=_LINKED_EACH
                    )
                    for key, linked in rows:
                        if not key[2].startswith(RESERVED):
                            yield score * _LINK_SHARE, key, linked, subject


def _recalled(belief: Belief, via: str | None, local: LocalPolicy, now: datetime) -> Recalled:
    notes = [local.subject_notes.get(each) for each in (belief.subject, *belief.aliases)]
    notes.append(local.predicate(belief.predicate).note)
    return Recalled(
        **{field.name: getattr(belief, field.name) for field in dataclasses.fields(belief)},
        age=max(0, int((now - belief.time).total_seconds())),
        disputed=bool(belief.dissent),
        notes=[each for each in notes if each],
        via=via,
        clipped=False,
    )
