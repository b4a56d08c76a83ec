"""The public `Node`."""

from sayso.briefing.api import Briefings
from sayso.features.admin.api import Admin
from sayso.features.beliefs.api import BeliefQueries
from sayso.features.claims.api import Claims
from sayso.features.erasure.api import Erasure
from sayso.features.files.api import Files
from sayso.features.links.api import Network
from sayso.features.mail.api import Mail
from sayso.features.policy.api import Policy
from sayso.features.pulse.api import Pulse
from sayso.features.recall.api import Notes
from sayso.features.review.api import Decisions
from sayso.features.team.api import Team


class Node(
    Admin,
    BeliefQueries,
    Briefings,
    Claims,
    Erasure,
    Files,
    Mail,
    Network,
    Notes,
    Policy,
    Pulse,
    Decisions,
    Team,
):
    """A Sayso node, kept in a folder.

    `Node.init(home, name=...)` creates one and `Node(home)` opens one. Every method but `serve` is
    synchronous. One object may be shared between threads, and one folder between processes, with
    or without a server running. Every expected failure is a `SaysoError`.
    """
