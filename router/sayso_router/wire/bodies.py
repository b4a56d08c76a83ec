"""Bodies: salt, then content that meets one of the spec's JSON Schemas."""

import base64
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sayso_spec
from sayso_router.errors import Refusal
from sayso_router.wire import cbor

if TYPE_CHECKING:
    from jsonschema_rs import Validator

SALT_BYTES = 16

Content = Mapping[str, Any]


def write(salt: bytes, content: Content) -> bytes:
    return salt + cbor.encode(content)


def read(schema: str, body: bytes | None) -> Content:
    """The content of a body, which must meet the named schema."""
    if body is None:
        raise Refusal("bad-body", f"the {schema} has no body")
    return read_content(schema, body[SALT_BYTES:])


def read_content(schema: str, encoded: bytes) -> Content:
    try:
        content: Content = cbor.decode(encoded, allow_bytes=False)
    except Refusal as refusal:
        raise Refusal("bad-body", f"the {schema} is badly encoded: {refusal}") from None
    return validate(schema, content)


def validate(schema: str, content: Content) -> Content:
    validator = _validator(schema)
    if not validator.is_valid(content):
        error = next(validator.iter_errors(content))
        place = ".".join(map(str, error.instance_path)) or "content"
        raise Refusal("bad-body", f"the {schema} has a bad {place}: {error.message}")
    return content


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def from_base64url(text: str) -> bytes:
    """Takes text that a schema has held to the alphabet. Spare bits raise ValueError."""
    data = base64.urlsafe_b64decode(text + "==")
    if (odd := len(data) % 3) and not text.endswith(base64url(data[-odd:])):
        raise ValueError("the spare bits are not zero")
    return data


@cache
def _validator(schema: str) -> "Validator":
    import jsonschema_rs  # Slow to load, and many commands read no body.

    # The mask keeps a secret, or 64 KiB of a peer's text, out of error messages.
    return jsonschema_rs.validator_for(_load(schema), retriever=_load, mask="it")


def _load(reference: str) -> Any:
    name = reference.rpartition("/")[2].removesuffix(".json")
    return json.loads((Path(sayso_spec.__file__).parent / "schemas" / f"{name}.json").read_bytes())
