"""The two halves of `rebuild`: mending a store that may not open, and building beliefs anew."""

from functools import partial

from sayso.common.caller import Caller
from sayso.core.context import Context
from sayso.core.homes import home_of
from sayso.features.beliefs import results
from sayso.rules import fold
from sayso_router.progress import Progress
from sayso_router.router import Environment
from sayso_router.wire import names


def mend(caller: Caller, environment: Environment, progress: Progress) -> results.Mended | None:
    """None if the store is sound."""
    require_operator = partial(caller.require_operator, "replacing a lost signing key")
    if not (mended := home_of(caller).mend(environment, require_operator, progress)):
        return None
    kept, loss = mended
    return results.Mended(
        kept=str(kept),
        lost=[
            results.LostEmission(
                position=each.position,
                id=each.id.hex() if each.id else None,
                node=names.node_text(each.node) if each.node else None,
                area=each.area,
                seq=each.seq,
            )
            for each in loss.emissions
        ],
        lost_links=[names.node_text(each) for each in loss.links],
        tables=[results.DamagedTable(name=name, held=held) for name, held in loss.tables.items()],
    )


def rebuild(context: Context, mended: results.Mended | None, progress: Progress) -> results.Digest:
    context.router.db.require_writable()
    if mended and context.is_hub:
        context.index_hub_configuration()
        return results.Digest(digest=fold.digest(()), believed=0, contested=0, mended=mended)
    beliefs = context.projection.beliefs
    context.projection.rebuild(progress)
    with context.projection.reading(settled=True):
        believed, contested = beliefs.counts()
        digest = fold.digest(beliefs.in_digest_order())
    return results.Digest(digest=digest, believed=believed, contested=contested, mended=mended)
