"""The methods of `Node` for notes and recall."""

from sayso.core.base import NodeBase
from sayso.core.claim_writer import make_claim
from sayso.core.drafts import make_draft, make_statement
from sayso.core.results import Claimed
from sayso.features.recall.prompt import is_quoted_from_recall
from sayso.features.recall.results import Recall
from sayso.features.recall.search import recall
from sayso.rules.ontology import DEFAULT_SUBJECT, NOTE
from sayso_router.errors import SaysoError


class RecallApi(NodeBase):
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
        if is_quoted_from_recall(text):
            raise SaysoError(
                "already-known",
                "that is the output of `recall`, so it is in memory already: note only what is new",
            )
        context, subject = self._context, DEFAULT_SUBJECT if about is None else about
        area, now = context.area(area), context.router.now()
        stated = make_statement(subject, NOTE, text.strip(), many=True)
        drafted = make_draft(stated, "noted", allow_secret=allow_secret)
        return make_claim(context, drafted, area, now)

    def recall(self, query: str, *, budget: int = 2000, area: str | None = None) -> Recall:
        """Find the beliefs that bear on a question, quoted for a prompt.

        It never returns what is pending, rejected, replaced or erased.

        Args:
            query: A question, or some words.
            budget: At most this many characters of text.
            area: Only areas that match this pattern.
        """
        return recall(self._context, query, budget, area)
