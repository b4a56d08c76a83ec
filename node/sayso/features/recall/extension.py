"""Where recall takes part in serving."""

from sayso.core.context import Context
from sayso.core.extensions import Extension

# The server judges nothing meanwhile, and cannot stop.
_SECONDS_AT_A_TIME = 2


class RecallExtension(Extension):
    def run_maintenance(self, context: Context) -> None:
        context.meaning.catch_up(seconds=_SECONDS_AT_A_TIME)
