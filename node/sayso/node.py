"""The public `Node`."""

from sayso.briefing.api import BriefingApi
from sayso.features.admin.api import AdminApi
from sayso.features.beliefs.api import BeliefsApi
from sayso.features.claims.api import ClaimsApi
from sayso.features.erasure.api import ErasureApi
from sayso.features.files.api import FilesApi
from sayso.features.groups.api import GroupsApi
from sayso.features.links.api import LinksApi
from sayso.features.mail.api import MailApi
from sayso.features.policy.api import PolicyApi
from sayso.features.projects.api import ProjectsApi
from sayso.features.pulse.api import PulseApi
from sayso.features.recall.api import RecallApi
from sayso.features.review.api import ReviewApi
from sayso.features.team.api import TeamApi


class Node(
    AdminApi,
    BeliefsApi,
    BriefingApi,
    ClaimsApi,
    ErasureApi,
    FilesApi,
    GroupsApi,
    LinksApi,
    MailApi,
    PolicyApi,
    ProjectsApi,
    PulseApi,
    RecallApi,
    ReviewApi,
    TeamApi,
):
    """A Sayso node, kept in a folder.

    `Node.init(home, name=...)` creates one and `Node(home)` opens one. Every method but `serve` is
    synchronous. One object may be shared between threads, and one folder between processes, with
    or without a server running. Every expected failure is a `SaysoError`.
    """
