"""Chooses the few beliefs that bear on a prompt, which is often none. No I/O.

`python -m bench.unasked` measures any change here.
"""

import math
from collections.abc import Sequence

from sayso.features.recall.exact import ExactMatcher
from sayso.features.recall.search import Hit
from sayso.projection.search_terms import stems, text_of

# One for each kind of prompt that needs no memory. Any vague prompt is near some belief by chance,
# so a belief has to be nearer to the prompt than all of these are.
STOCK_PROMPTS = (
    "ok, yes, carry on with it",
    "no, wait, do it the other way instead",
    "thank you, hello, well done",
    "reword this line and move that one up",
    "tidy the variables, loops and functions in this snippet",
    "explain this concept of computer science",
    "a textbook algorithm or data structure",
    "how does this feature of the programming language work",
    "a question of mathematics",
    "general knowledge, nature, art and hobbies",
    "write a poem or a story",
)
_MARGIN, _LEAST_COSINE = 0.06, 0.23
# A belief this near bears on the prompt in any case, as some teams' work is algorithms.
_SURE_COSINE = 0.4
# Among more beliefs, the nearest by chance is nearer: by this much for each factor of e.
_USUAL_COUNT, _CHANCE_GROWTH = 130, 0.02
# Words that steer an agent, and say nothing of what the work is about.
_STEERING = stems(
    """again ahead also another back but carry continue doing done don else explain finish first
    fix get go going good great hello help here hi instead just keep last let like look make more
    need never new next no not now ok okay one other please proceed retry right same see show some
    sound still stop sure take thank thing think too try two up use wait want way well work write
    yeah yes"""
)
# By words alone, a belief needs this share of the prompt's, or so many of them.
_WORD_SHARE, _MANY_WORDS = 0.4, 3
_SHORTEST_NAME = 6
_MOST_SHOWN, _SHARE_OF_BEST = 8, 0.6


def telling_words(prompt: str) -> set[str]:
    return stems(prompt) - _STEERING


def least_cosine(nearest_stock: float, beliefs: int) -> float:
    """Takes the prompt's greatest cosine with a stock prompt, and how many beliefs there are."""
    chance = _CHANCE_GROWTH * math.log(max(1, beliefs / _USUAL_COUNT))
    return min(_SURE_COSINE, max(_LEAST_COSINE, nearest_stock + _MARGIN)) + chance


def chosen(prompt: str, hits: Sequence[Hit], floor: float | None) -> list[Hit]:
    """Takes the hits with the best first, and `least_cosine` if the model has read the prompt."""
    asked, best = telling_words(prompt), hits[:_MOST_SHOWN]
    if floor is not None and any(each.cosine and each.cosine >= floor for each in best):
        # The model is surer that memory bears on a prompt than of which belief does.
        return [each for each in best if each.score >= _SHARE_OF_BEST * min(1, best[0].score)]
    # "e.g." and "für" pass for identifiers in a question, but are no reason to speak unasked.
    names = [each for each in prompt.split() if each.isascii() and len(each) >= _SHORTEST_NAME]
    exact = ExactMatcher(" ".join(names))
    return [h for h in hits[: 3 * _MOST_SHOWN] if _shares_words(asked, exact, h)][:_MOST_SHOWN]


def _shares_words(asked: set[str], exact: ExactMatcher, hit: Hit) -> bool:
    key, folded = hit.held.key, hit.held.folded
    said = f"{key.subject} {key.predicate} {text_of(folded.newest.value)}"
    if exact.share_of_identifiers(said):
        return True
    shared = len(asked & stems(said))
    is_much = shared >= 2 and shared >= _WORD_SHARE * len(asked)
    if hit.cosine is not None:  # The model has found it far, so it takes more to overrule that.
        return is_much and shared >= _MANY_WORDS
    return is_much or shared >= _MANY_WORDS or hit.has_subject or shared == len(asked)
