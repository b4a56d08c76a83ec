"""The methods of `Node` for erasing."""

from datetime import timedelta

from sayso.common import times
from sayso.core.base import NodeBase, operator_only
from sayso.features.erasure import eraser
from sayso.features.erasure.results import Erased, Grace
from sayso_router import upkeep
from sayso_router.progress import Progress, quiet
from sayso_router.store.erasures import DEFAULT_GRACE_MS


class ErasureApi(NodeBase):
    def erase(self, id: str, *, local: bool = False, dry_run: bool = False) -> Erased:
        """Remove the text of a claim, here and on other nodes.

        Args:
            id: The claim's observation or proposal, or a piece of mail.
            local: Erase it from this node only, whoever wrote it.
            dry_run: Only show what would go, and who has had it.
        """
        if local:
            self._context.caller.require_operator("`erase --local`")
        return eraser.erase_one(self._context, id, local, dry_run)

    @operator_only
    def erase_matching(
        self, text: str, *, local: bool = False, dry_run: bool = False, progress: Progress = quiet
    ) -> Erased:
        """Erase every claim and message that holds a text.

        This node's own are erased everywhere, and the others here. An entry of the policy that
        holds the text is removed, and a voice that has it in its name is renamed.

        Args:
            text: What to look for, exactly.
            local: Ask no other node to erase anything.
            dry_run: Only show what would go, and who has had it.
        """
        if dry_run:
            return eraser.preview_matching(self._context, text, local)
        return eraser.erase_matching(self._context, text, local, progress)

    def grace(self, *, period: timedelta | None = None) -> Grace:
        """Show or set how long erased text stays, hidden.

        What another node erases is hidden at once, and destroyed after this period.

        Args:
            period: Time enough to notice a stolen key and revoke it. 0 destroys it at once.
        """
        context, settings = self._context, self._context.router.settings
        if period is not None:
            context.caller.require_operator("setting the grace period")
            with context.router.db.writing():
                settings.set("grace", times.span(period, least=0))
            upkeep.run_maintenance(context.router, context.mailer)
            eraser.clear_files(context)
        return Grace(seconds=settings.get("grace", DEFAULT_GRACE_MS) // 1000)
