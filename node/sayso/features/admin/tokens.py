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
from sayso_router.wire.emission import SKEW_MS

TokenKind = Literal["token", "code"]

_SECRET_BYTES = 32
_ID_DIGITS = 12


class StoredToken(NamedTuple):
    """The record of a token or a sign-in code. It has the secret's hash, never the secret."""

    hash: str
    node: str
    actor: str
    role: Role
    created: int
    expires: int | None

    @property
    def id(self) -> str:
        return self.hash[:_ID_DIGITS]


class TokenStore:
    def __init__(self, home: Path, router: Router, kind: TokenKind = "token") -> None:
        self._folder = home / "tokens"
        self._router = router
        self._kind = kind

    def issue(self, actor: str, role: Role, lifetime: int | None) -> tuple[str, StoredToken]:
        """Returns the secret, which is never stored, and the record that is."""
        secret = f"sayso_{self._kind}_{secrets.token_hex(_SECRET_BYTES)}"
        now = self._router.now()
        expires = None if lifetime is None else now + lifetime
        issued = StoredToken(_hash(secret), self._router.node.hex(), actor, role, now, expires)
        with files.explained("create", self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for each in self._stored():
            if not self._is_valid(each):
                self.revoke(each)
        with files.replacing(self._path(issued.hash)) as draft:
            draft.write_text(json.dumps(issued._asdict()))
        return secret, issued

    def find(self, secret: str) -> StoredToken | None:
        found = _read(self._path(_hash(secret)))
        return found if found and self._is_valid(found) else None

    def all(self) -> list[StoredToken]:
        return sorted(filter(self._is_valid, self._stored()), key=lambda t: (t.created, t.id))

    def revoke(self, token: StoredToken) -> bool:
        """Returns True to only one of several concurrent callers, so a code works only once."""
        path = self._path(token.hash)
        with files.explained("remove", path):
            try:
                path.unlink()
            except FileNotFoundError:
                return False
            files.flush(self._folder)
        return True

    def _is_valid(self, token: StoredToken) -> bool:
        # Another node may have been restored into this folder.
        is_ours, now = token.node == self._router.node.hex(), self._router.now()
        # One that a fast clock issued would otherwise last until that clock's time has come.
        return is_ours and (token.expires is None or token.created - SKEW_MS <= now < token.expires)

    def _stored(self) -> list[StoredToken]:
        return [token for path in self._folder.glob(f"*.{self._kind}") if (token := _read(path))]

    def _path(self, hashed: str) -> Path:
        return self._folder / f"{hashed}.{self._kind}"


def _hash(secret: str) -> str:
    """A secret is 256 random bits, so it needs no salt and no slow hash."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def _read(path: Path) -> StoredToken | None:
    """Returns None if the file is gone or damaged."""
    with files.explained("read", path):
        try:
            return StoredToken(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
