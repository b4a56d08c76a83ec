"""Bearer tokens and sign-in codes, each kept as a small file that is named by its hash.

They are outside the store, so that restoring a backup cannot revive one that was revoked.
"""

import json
import secrets
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from sayso.common.caller import Role
from sayso_router import files
from sayso_router.router import Router

Sort = Literal["token", "code"]

_SECRET_BYTES = 32
_ID_DIGITS = 12


class Pass(NamedTuple):
    """What a secret allows."""

    hash: str
    node: str
    actor: str
    role: Role
    created: int
    expires: int | None

    @property
    def id(self) -> str:
        return self.hash[:_ID_DIGITS]


class Passes:
    def __init__(self, home: Path, router: Router, sort: Sort = "token") -> None:
        self._folder = home / "tokens"
        self._router = router
        self._sort = sort

    def issue(self, actor: str, role: Role, lifetime: int | None) -> tuple[str, Pass]:
        """Returns the secret, which is kept nowhere, and what it allows."""
        secret = f"sayso_{self._sort}_{secrets.token_hex(_SECRET_BYTES)}"
        now = self._router.now()
        expires = None if lifetime is None else now + lifetime
        issued = Pass(_hash(secret), self._router.node.hex(), actor, role, now, expires)
        with files.explained("create", self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
        self._prune()
        with files.replacing(self._path(issued.hash)) as draft:
            draft.write_text(json.dumps(issued._asdict()))
        return secret, issued

    def find(self, secret: str) -> Pass | None:
        found = _read(self._path(_hash(secret)))
        return found if found and self._holds(found) else None

    def all(self) -> list[Pass]:
        return sorted(filter(self._holds, self._kept()), key=lambda each: (each.created, each.id))

    def revoke(self, held: Pass) -> bool:
        """Of all who try at once only one gets True, which is what makes a code one-use."""
        path = self._path(held.hash)
        with files.explained("remove", path):
            try:
                path.unlink()
            except FileNotFoundError:
                return False
            files.flush(self._folder)
        return True

    def _holds(self, held: Pass) -> bool:
        # Another node may have been restored into this folder.
        is_ours = held.node == self._router.node.hex()
        return is_ours and (held.expires is None or self._router.now() < held.expires)

    def _prune(self) -> None:
        for each in self._kept():
            if not self._holds(each):
                self.revoke(each)

    def _kept(self) -> list[Pass]:
        return [held for path in self._folder.glob(f"*.{self._sort}") if (held := _read(path))]

    def _path(self, hashed: str) -> Path:
        return self._folder / f"{hashed}.{self._sort}"


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so it needs no salt and no slow hash."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def _read(path: Path) -> Pass | None:
    """A file that is gone or damaged allows nothing."""
    with files.explained("read", path):
        try:
            return Pass(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
