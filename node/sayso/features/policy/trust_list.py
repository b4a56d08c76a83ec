"""Changes and lists the trust entries."""

from collections.abc import Sequence

from sayso.core.context import Context
from sayso.core.results import Effect
from sayso.core.to_results import effect_of
from sayso.features.policy.results import TrustEntry, TrustList
from sayso.rules.trust import TrustSetting
from sayso_router.progress import Progress
from sayso_router.wire import names


def set_trust(
    context: Context,
    who: str,
    areas: Sequence[str],
    dry_run: bool,
    progress: Progress,
    *,
    weight: int | None = None,
    voice: str | None = None,
    each_actor: bool = False,
    keep_existing: bool = False,
) -> TrustList:
    """With no weight, the entry is a block."""
    config = context.projection.config
    with context.projection.tracking_changes(dry_run=dry_run) as changes:
        with context.projection.writing():
            node, actor = context.names.address(who)
            # A repeated block keeps its first cut-off, so that claims made since stay rejected.
            cuts = {each.scope: each.after for each in config.trust().entries if each.after}
            tip = max(1, context.router.journal.tip().pos)
            for pattern in names.require_patterns(areas):
                after = cuts.get((node, actor, pattern), tip) if keep_existing else None
                entry = TrustSetting(node, actor, pattern, weight, voice, each_actor, after)
                config.write_trust(context.caller, entry)
        return trust_list(context, node, effect_of(context, changes, dry_run, progress))


def trust_list(context: Context, node: bytes | None, effect: Effect) -> TrustList:
    entries = [
        TrustEntry(
            who=context.names.label(each.node, each.actor),
            node=names.node_text(each.node),
            actor=each.actor,
            area=each.pattern,
            blocked=each.weight is None,
            weight=each.weight,
            voice=each.voice,
            each_actor=bool(each.each_actor),
            keep_existing=each.after is not None,
        )
        for each in context.projection.config.trust().entries
        if node in (None, each.node)
    ]
    entries.sort(key=lambda each: (each.node, each.actor or "", each.area))
    router = context.router
    groups = router.sealed_rows.vouching_for(node, router.node) if router.db.has_groups else []
    return TrustList(**vars(effect), entries=entries, groups=groups)


def replace_trust(context: Context, wanted: Sequence[TrustSetting]) -> dict[str, list[str]]:
    config = context.projection.config
    held = config.trust().entries
    # A file gives `after` = 0 for `keep_existing`. A block in force keeps its cut-off position.
    cuts = {each.scope: each.after for each in held if each.after}
    tip = context.router.journal.tip().pos
    wanted = [e._replace(after=cuts.get(e.scope, tip)) if e.after == 0 else e for e in wanted]
    differing = {each.scope for each in set(held).symmetric_difference(wanted)}
    kept = {each.scope for each in wanted}
    gone = [each for each in held if each.scope not in kept]
    new = sorted((e for e in wanted if e.scope in differing), key=lambda each: each.after or 0)
    for each in held:
        if each.scope in differing:
            config.write_trust(context.caller, each, remove=True)
    for each in new:
        config.write_trust(context.caller, each)
    return {"set": _describe(context, new), "removed": _describe(context, gone)}


def _describe(context: Context, entries: Sequence[TrustSetting]) -> list[str]:
    return [
        f"{'trust' if e.weight else 'block'} {context.names.label(e.node, e.actor)} in {e.pattern}"
        for e in entries
    ]
