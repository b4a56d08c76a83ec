"""Finds the notes whose cited code has changed, in the repositories that this node has seen."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sayso.core.challenges import name_of, proposals_of
from sayso.core.context import Context
from sayso.core.repositories import PathNamer
from sayso.core.to_results import belief_results
from sayso.features.recall.citations import WorkingTree, citations_of
from sayso.features.recall.results import ChangedCitations, ChangedNote
from sayso.projection.beliefs import Held
from sayso.rules.citations import Citation
from sayso.rules.fold import Key

# So many of the latest citing notes are checked.
_CHECKED = 2000


def changed_citations(context: Context, page: slice) -> ChangedCitations:
    projection = context.projection
    with projection.reading():
        trees = [
            WorkingTree(checkout, marks.copy)
            for checkout, marks in PathNamer(context.router).known_checkouts()
        ]
        # Of several clones, the one that is worked in tells what the code is now.
        trees.sort(key=lambda each: -_last_changed(each.checkout.root / ".git" / "index"))
        citing = projection.verdicts.annotations.all_citing()
        claims = (each.claim for each in projection.index.by_position(citing[:_CHECKED]))
        held = (projection.beliefs.holding(Key.of(c), c.statement.value) for c in claims if c)
        notes = {each.ref: each for each in held if each}
        found, unchecked = [], max(0, len(citing) - _CHECKED)
        for ref, cites in sorted(citations_of(context, [*notes.values()]).items(), reverse=True):
            if not (tree := next((each for each in trees if any(map(each.has, cites))), None)):
                unchecked += 1
            elif states := _news(context, notes[ref], cites, tree):
                found.append((notes[ref], tree, states))
        shown = found[page]
        beliefs = belief_results(context, ((each.key, each.folded) for each, *_ in shown))
    return ChangedCitations(
        notes=[
            ChangedNote(
                **vars(belief),
                repository=tree.checkout.name.encode(errors="replace").decode(),
                changed=[path for path, state in states.items() if state == "changed"],
                gone=[path for path, state in states.items() if state == "gone"],
            )
            for belief, (_, tree, states) in zip(beliefs, shown, strict=True)
        ],
        total=len(found),
        unchecked=unchecked,
    )


def _news(
    context: Context, note: Held, cites: Sequence[Citation], tree: WorkingTree
) -> dict[str, str]:
    """By path, what has changed or gone since the operator last accepted the note by hand."""
    states = {c.path: s for c in cites if (s := tree.state_of(c)) in ("changed", "gone")}
    if not states:
        return {}
    config = context.projection.config
    verdicts = config.decisions.on(each.id for each in proposals_of(context, *name_of(note)))
    accepted = (
        config.decisions.holding(each)
        for each, verdict in verdicts.items()
        if (verdict.decision, verdict.rule) == ("accept", "manual")
    )
    confirmed = max((each.time for each in accepted if each), default=0)
    return {p: s for p, s in states.items() if _last_changed(tree.checkout.root / p) > confirmed}


def _last_changed(path: Path) -> int:
    """In milliseconds. A file that is gone changed no later than the folder that held it."""
    for each in (path, *path.parents):
        with suppress(OSError):
            return each.lstat().st_mtime_ns // 1_000_000
    return 0
