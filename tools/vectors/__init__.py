"""Builds the spec's vectors from fixed keys.

Nothing here imports a Sayso implementation: bytes are built, and results stated, from the spec.
"""

import json

from tools.requirements import SPEC
from tools.vectors import (
    beliefs,
    cast,
    emissions,
    encoding,
    groups,
    identity,
    links,
    notes,
    packets,
    pulse,
    signatures,
    standing,
    team,
    websocket,
)

TARGET = SPEC / "sayso_spec" / "vectors"


def render() -> dict[str, str]:
    """The text of each file, by name."""
    files = {
        "keys": cast.vectors(),
        "encoding": encoding.vectors(),
        "signatures": signatures.vectors(),
        "identity": identity.vectors(),
        "emissions": emissions.vectors(),
        "packets": packets.vectors(),
        "handshake": links.handshake(),
        "websocket": websocket.vectors(),
        "mail": links.mail(),
        "revocation": standing.vectors(),
        "beliefs": beliefs.vectors(),
        "notes": notes.vectors(),
        "pulse": pulse.vectors(),
        "team": team.vectors(),
        "groups": groups.vectors(),
    }
    return {
        f"{name}.json": json.dumps(content, indent=1, default=bytes.hex) + "\n"
        for name, content in files.items()
    }
