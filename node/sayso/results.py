"""What the methods of `sayso.Node` return. The command line's JSON has the same fields.

Import them from here: the other modules are private. Programs read these and do not build them, as
a later release may add fields. Ids are hex, `node` is a full node id, and `author` is
`actor@nickname`.
"""

# ruff: noqa: F403

from typing import TYPE_CHECKING

from sayso.briefing.results import *
from sayso.core.results import *
from sayso.features.admin.results import *
from sayso.features.beliefs.results import *
from sayso.features.claims.results import *
from sayso.features.erasure.results import *
from sayso.features.files.results import *
from sayso.features.groups.results import *
from sayso.features.links.results import *
from sayso.features.mail.results import *
from sayso.features.policy.results import *
from sayso.features.projects.results import *
from sayso.features.pulse.results import *
from sayso.features.recall.results import *
from sayso.features.review.results import *
from sayso.features.team.results import *

if not TYPE_CHECKING:  # A type checker cannot compute this list, and takes every name instead.
    __all__ = sorted(
        name
        for name, member in globals().items()
        if isinstance(member, type) and member.__module__.endswith(".results") and name[0] != "_"
    )
