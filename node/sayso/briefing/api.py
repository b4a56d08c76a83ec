"""`boot` and `catchup`."""

from datetime import timedelta
from functools import partial

from sayso.briefing.compose import compose_news, compose_start
from sayso.briefing.results import Bulletin
from sayso.common.credentials import refuse_credentials
from sayso.core.base import NodeBase
from sayso.features.pulse import signals
from sayso.features.pulse.sessions import checked_text
from sayso_router.errors import SaysoError

_LONGEST_WAIT = timedelta(minutes=1)


class BriefingApi(NodeBase):
    def boot(
        self,
        *,
        task: str | None = None,
        budget: int = 6000,
        timeout: timedelta = timedelta(seconds=5),
        allow_secret: bool = False,
    ) -> Bulletin:
        """Learn what a starting session has to know, with contradicted beliefs first.

        It runs the probes, registers the session, and gives a digest of this project's memory.

        Args:
            task: What this session is working on, for the roster and to recall what bears on it.
            budget: The most characters in the text.
            timeout: How long the probes may take.
            allow_secret: Sign the task even if it looks like a credential.
        """
        if task is not None:
            task = checked_text("task", task, signals.MAX_LINE)
        refuse_credentials(task, unless=allow_secret)
        compose = partial(compose_start, self._context, budget, _seconds(timeout), task)
        return self._context.router.db.even_if_full(compose)

    def catchup(self, *, budget: int = 6000, timeout: timedelta = timedelta(seconds=5)) -> Bulletin:
        """Learn what has changed since this session last asked.

        Args:
            budget: The most characters in the text.
            timeout: How long the probes may take.
        """
        compose = partial(compose_news, self._context, budget, _seconds(timeout), "asked")
        return self._context.router.db.even_if_full(compose)


def _seconds(timeout: timedelta) -> float:
    if not timedelta(0) < timeout <= _LONGEST_WAIT:
        raise SaysoError("bad-duration", "the probes' time has to be above zero, and at most 1m")
    return timeout.total_seconds()
