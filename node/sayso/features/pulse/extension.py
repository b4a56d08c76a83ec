"""Where the pulse takes part in claiming, erasing, upkeep and serving."""

from sayso.common.caller import forget_other_sessions
from sayso.core.context import Context
from sayso.core.extensions import Extension
from sayso.features.pulse.registry import Registry
from sayso.features.pulse.sessions import maintain, register_caller


class PulseExtension(Extension):
    def before_claim(self, context: Context) -> None:
        if context.session:
            register_caller(context, None)

    def is_session_live(self, context: Context, session: str) -> bool:
        known = Registry(context.router).get(context.actor, session)
        return known is not None and known.is_live(context.router.now())

    def forget_text(self, context: Context, text: str) -> None:
        Registry(context.router).forget_text(text)

    def move_project(self, context: Context, old: str, new: str) -> None:
        from sayso.features.pulse.probes import move_probes  # Slow to load for every claim.

        move_probes(context, old, new)

    def drop_unused(self, context: Context) -> bool:
        registry = Registry(context.router)
        processes = [each.process for each in registry.all() if each.process]
        has_more_files = forget_other_sessions(context.home.path, processes, context.router.now())
        return registry.forget_unregistered() or has_more_files

    def run_maintenance(self, context: Context) -> None:
        """While no command runs, only this tells peers that a session has died."""
        maintain(context)
