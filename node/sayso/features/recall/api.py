"""The methods of `Node` for notes and recall."""

from collections.abc import Sequence
from datetime import datetime

from sayso.core.arguments import StrPath, page_of
from sayso.core.base import NodeBase, operator_only
from sayso.core.results import Claimed
from sayso.core.similar import COMPARED, Opinions, similar_pairs
from sayso.core.to_results import belief_results
from sayso.features.recall import model
from sayso.features.recall.answer import recall
from sayso.features.recall.changed import changed_citations
from sayso.features.recall.notes import write_note
from sayso.features.recall.readiness import notice_of, ready_model
from sayso.features.recall.results import ChangedCitations, ModelState, Recall, Similar, SimilarPair
from sayso_router.progress import Progress, quiet
from sayso_router.wire import names


class RecallApi(NodeBase):
    def note(
        self,
        text: str,
        *,
        about: str | None = None,
        area: str | None = None,
        replaces: str | None = None,
        cite: Sequence[str] = (),
        valid_from: datetime | None = None,
        allow_secret: bool = False,
        progress: Progress = quiet,
    ) -> Claimed:
        """Keep a lesson in prose.

        It answers with the nearest notes, in case it repeats or contradicts one.

        Args:
            text: The lesson.
            about: The subject that it concerns.
            area: The topic, which decides who gets it and whose trust applies.
            replaces: The id of a note that it corrects. Your own is withdrawn, and another's is
                marked as challenged.
            cite: PATH or PATH:FIRST-LAST of code that it is about. Recall marks the note once that
                has changed.
            valid_from: When it starts to hold, which is also the date that recall shows.
            allow_secret: Sign it even if it looks like a credential.
        """
        return write_note(
            self._context,
            text,
            progress,
            about=about,
            area=area,
            replaces=replaces,
            cite=cite,
            valid_from=valid_from,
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
        return recall(self._context, query, budget, area)

    def similar(
        self,
        *,
        area: str | None = None,
        limit: int = 20,
        offset: int = 0,
        all: bool = False,
        progress: Progress = quiet,
    ) -> Similar:
        """List pairs of notes that may repeat or contradict each other.

        It changes nothing. A pair leaves the list when one note goes, when the operator accepts
        both with `decide`, or when a reasoner finds that both can stand.

        Args:
            area: Only areas that match this pattern.
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        context, page = self._context, page_of(limit, offset, all)
        pattern = names.require("pattern", area) if area else None
        _, problem = ready_model(context)
        with context.projection.reading():
            opinions = Opinions(context)
            pairs = [
                p for p in similar_pairs(context, pattern, progress) if opinions.on(p) != "accept"
            ]
            pairs.sort(key=lambda each: opinions.on(each) != "reject")
            held = (each for pair in pairs[page] for each in (pair.older, pair.newer))
            beliefs = iter(belief_results(context, ((each.key, each.folded) for each in held)))
            notes = context.projection.beliefs.count_notes(pattern)
        shown = [
            SimilarPair(
                older=next(beliefs),
                newer=next(beliefs),
                likeness=round(100 * each.likeness),
                opinion="reject" if opinions.on(each) == "reject" else None,
            )
            for each in pairs[page]
        ]
        compared, notice = min(notes, COMPARED), notice_of(context, problem)
        return Similar(pairs=shown, total=len(pairs), compared=compared, notes=notes, notice=notice)

    @operator_only
    def changed_citations(
        self, *, limit: int = 20, offset: int = 0, all: bool = False
    ) -> ChangedCitations:
        """List the notes whose cited code has changed, in any repository that this node has seen.

        A note leaves the list when it goes, or when the operator accepts it with `decide`, until
        the file changes again.

        Args:
            limit: At most this many.
            offset: Skip this many first.
            all: No limit.
        """
        return changed_citations(self._context, page_of(limit, offset, all))

    def model_install(
        self, *, from_: StrPath | None = None, progress: Progress = quiet
    ) -> ModelState:
        """Fetch the model for recall by meaning, and index this node.

        Its 24 MB go into the user's cache folder, for all their nodes.

        Args:
            from_: A folder with the model's files, in place of Hugging Face.
        """
        return model.install(self._context, from_, progress)

    @operator_only
    def model_remove(self) -> ModelState:
        """Delete the model, and this node's vectors."""
        return model.remove(self._context)
