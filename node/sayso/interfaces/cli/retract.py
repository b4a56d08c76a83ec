"""`sayso retract`: one claim, or all of a session's."""

from sayso.caller import Caller
from sayso.facets.memory.claiming import Claiming
from sayso.facets.memory.cleaning import Cleaning
from sayso.interfaces.cli.arguments import UsageError
from sayso.results.claiming import Retracted
from sayso.results.recalling import Cleaned


def retract(
    caller: Caller,
    id: str | None = None,
    *,
    reason: str | None = None,
    dry_run: bool = False,
    named_session: str | None,
) -> Retracted | Cleaned:
    """Withdraw a claim, or with --session all that a session claimed.

    What is withdrawn stays on record, and nothing earlier comes back, except that the values which
    a session replaced are claimed again.

    Args:
        id: The claim's observation or proposal.
        reason: Why, for others to read.
        dry_run: With --session, only show what would happen.
    """
    if id is not None and not dry_run:
        with Claiming(**caller._asdict()) as node:
            return node.retract(id, reason=reason)
    # A session from the environment will not do: an agent that forgot the id would lose its work.
    if id is not None or not named_session:
        raise UsageError("give either an id, or --session ID with an optional --dry-run")
    with Cleaning(**caller._asdict()) as cleaner:
        return cleaner.retract_session(named_session, reason=reason, dry_run=dry_run)
