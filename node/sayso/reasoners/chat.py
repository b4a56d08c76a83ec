"""Reasoners that are language models, behind OpenAI's Chat Completions or Anthropic's Messages."""

import json
import os
import re
import time
from abc import ABC, abstractmethod
from datetime import timedelta
from typing import Any, ClassVar

from sayso.common.credentials import credential_in
from sayso.reasoners import contract, endpoint, prompt, retrying
from sayso.reasoners.contract import Answer, Question, ReasonerError
from sayso.reasoners.endpoint import Address, Reply
from sayso.reasoners.redaction import hide_key, safe_line
from sayso_router.errors import SaysoError

_MAX_QUOTE_CHARACTERS = 300
# Ollama's default context, in tokens. No token is shorter than a byte.
_USUAL_CONTEXT = 4096
# Some servers put 0 or 1 where the count of tokens belongs. The system prompt alone has more.
_LEAST_REAL_COUNT = 64
# Some servers refuse a lower limit on the answer.
_FEW_TOKENS = 16


class _Chat(ABC):
    _URL: ClassVar[str]
    _KEY_FROM: ClassVar[str]
    # The request field that makes the model follow the answer's schema. Some servers refuse it.
    _SCHEMA_FIELD: ClassVar[str]

    def __init__(
        self,
        model: str,
        *,
        url: str | None = None,
        key_from: str | None = None,
        instructions: str | None = None,
        max_tokens: int = contract.MAX_TOKENS,
        timeout: timedelta = contract.TIMEOUT,
    ) -> None:
        """Sends nothing until it is asked a question.

        Args:
            model: The model's name, as the server knows it.
            url: The API's base address. By default the vendor's.
            key_from: The environment variable that holds the key. The vendor's usual one is the
                default only at the vendor's address, so that it goes nowhere else unasked.
            instructions: The operator's own guidance, added to the system prompt.
            max_tokens: The most that the model may write for one answer, thinking included.
            timeout: For one question, retries included.
        """
        if not model.strip():
            raise SaysoError("bad-reasoner", "the model's name is empty")
        if max_tokens < 1:
            raise SaysoError("bad-limit", "the limit on tokens has to be 1 or more")
        base = Address.read(self._URL if url is None else url)
        self._address = base._replace(path=self._path(base.path))
        self._at_vendor = base.origin == Address.read(self._URL).origin
        self._key_from = self._KEY_FROM if key_from is None and self._at_vendor else key_from
        self._key = None if self._key_from is None else _read_key(self._key_from, base)
        self._model = model
        self._system = prompt.system_text(instructions)
        self._max_tokens = max_tokens
        self._timeout = contract.timeout_seconds(timeout)
        self._refused_fields: set[str] = set()
        self.name = f"{model} at {base.host}"

    def __call__(self, question: Question) -> Answer:
        asked, deadline = prompt.user_text(question), time.monotonic() + self._timeout
        content = contract.read_json(self._post_with_retries(asked, self._max_tokens, deadline))
        try:
            if not self._at_vendor:  # The vendors refuse a question that is too long.
                self._require_read_whole(asked, content, deadline)
            text = self._text(content)
        except (LookupError, TypeError, AttributeError):
            raise contract.bad_reply("its reply is not in this API's form: check --url") from None
        answer = contract.read_answer(prompt.read_text(text), question["proposal"]["id"])
        return {"verdict": answer["verdict"], "reason": hide_key(answer["reason"], self._key)}

    @abstractmethod
    def _path(self, base: str) -> str:
        """People give the base address with or without /v1, or the whole address."""

    def _headers(self) -> dict[str, str]:
        key = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        kinds = dict.fromkeys(("Content-Type", "Accept"), "application/json")
        return {"User-Agent": "sayso", **kinds, **key}

    @abstractmethod
    def _request(self, text: str, max_tokens: int) -> dict[str, Any]: ...

    @abstractmethod
    def _tokens(self, usage: dict[str, Any]) -> tuple[int, int]:
        """How many the model read, and how many it wrote. A missing count is 0."""

    @abstractmethod
    def _text(self, content: Any) -> str:
        """What the model wrote, if it finished."""

    def _require_read_whole(self, asked: str, content: Any, deadline: float) -> None:
        """Ollama and its like cut a prompt to fit the model's context, and count only what is left.

        So this asks again, with padding as long as the answer was. The count grows by that much
        only if there was room for both the question and the answer. A server that cuts a prompt
        and still counts all of it is not detected.
        """
        read, written = self._tokens(content.get("usage") or {})
        padded = 0
        if read >= _LEAST_REAL_COUNT:
            written = min(max(written, 1), self._max_tokens)
            # Each word is at least one token. A few more allow for merging at the seam.
            longer = asked + " a" * (written + 4)
            try:
                reply = contract.read_json(self._post_with_retries(longer, _FEW_TOKENS, deadline))
                padded, _ = self._tokens(reply.get("usage") or {})
            except ReasonerError as error:
                if error.code != "reasoner-refused":
                    raise
        if padded and padded < read + written:
            raise ReasonerError(
                "reasoner-context",
                "the server cut the question to fit the model's context: give the model a longer"
                " one, in Ollama with OLLAMA_CONTEXT_LENGTH",
            )
        size = len(f"{self._system}{asked}".encode(errors="replace"))
        if not padded and size + written > _USUAL_CONTEXT:
            raise ReasonerError(
                "reasoner-context",
                "the server does not count the tokens that it reads, so it may have cut this long"
                " question: use one that reports `usage`, or decide by hand",
            )

    def _post_with_retries(self, text: str, max_tokens: int, deadline: float) -> bytes:
        retries = 0
        while True:
            request = {
                name: field
                for name, field in self._request(text, max_tokens).items()
                if name not in self._refused_fields
            }
            try:
                reply = endpoint.post(
                    self._address, self._headers(), json.dumps(request).encode(), deadline
                )
            except TimeoutError:
                raise contract.timed_out(self._timeout) from None
            except endpoint.NoReply as error:
                failure, retry_after = self._unreachable(error), None
                temporary = error.is_temporary
            else:
                if reply.status == 200:
                    return reply.body
                if self._drop_refused_field(request, reply):
                    continue
                retry_after = retrying.retry_after(reply.headers, time.time())
                failure, temporary = self._failure(reply, retry_after), retrying.is_temporary(reply)
            wait = retry_after or retrying.back_off(retries)
            if not temporary or retries == retrying.RETRIES or time.monotonic() + wait >= deadline:
                raise failure
            time.sleep(wait)
            retries += 1

    def _drop_refused_field(self, request: dict[str, Any], reply: Reply) -> bool:
        """Returns whether the server refused an optional field, which later requests then omit."""
        names = (self._SCHEMA_FIELD.encode(), b"json_schema")
        refused = reply.status in (400, 422) and any(name in reply.body for name in names)
        if refused and self._SCHEMA_FIELD in request:
            self._refused_fields.add(self._SCHEMA_FIELD)
            return True
        return False

    def _unreachable(self, cause: endpoint.NoReply) -> ReasonerError:
        where = f"{self._address.host}:{self._address.port}"
        return ReasonerError(
            "reasoner-unreachable",
            f"no reply from {where} ({cause}): check --url, and that the server runs",
            lasting=True,
        )

    def _failure(self, reply: Reply, wait: float | None) -> ReasonerError:
        status = reply.status
        message = self._quote(retrying.error_message(reply))
        if 300 <= status < 400:
            code, text = "redirect", "it redirects, and keys follow no redirect: give the new --url"
        elif status == 401:
            # The server's message is not quoted here, because it often holds a part of the key.
            code, text = "key", f"it refused the key in {self._key_from}"
            if self._key is None:
                text = "it wants a key: name the variable that holds one with --key-from"
        elif retrying.is_quota_spent(reply):
            code, text = "quota", f"the account's quota or credit is spent{message}"
        elif status == 429:
            when = f"in {wait:.0f}s" if wait and wait >= 1 else "later"
            code, text = "busy", f"it is limiting the rate, so try again {when}{message}"
        elif status == 404:
            code, text = "refused", f"it knows no such model or address{message}"
        elif status >= 500:
            code, text = "busy", f"it is failing or overloaded, so try again later{message}"
        else:
            code, text = "refused", f"it refused the request{message}"
        # These statuses can be caused by one question, such as one too long for the model.
        lasting = wait is not None or code == "quota" or status not in (400, 413, 422, 500)
        return ReasonerError(f"reasoner-{code}", f"{text} (HTTP {status})", lasting=lasting)

    def _quote(self, message: str) -> str:
        line = safe_line(hide_key(message, self._key), _MAX_QUOTE_CHARACTERS)
        return f": {line}" if line else ""

    def _unfinished(self, cause: object, *, cut_short: bool) -> ReasonerError:
        if cut_short:
            return contract.bad_reply("its answer was cut short: raise --max-tokens")
        return ReasonerError("reasoner-declined", f"it gave no answer{self._quote(str(cause))}")


class OpenAI(_Chat):
    """A model behind OpenAI's Chat Completions API, or any server that imitates it."""

    _URL = "https://api.openai.com/v1"
    _KEY_FROM = "OPENAI_API_KEY"
    _SCHEMA_FIELD = "response_format"

    def _path(self, base: str) -> str:
        return (base or "/v1").removesuffix("/chat/completions") + "/chat/completions"

    def _request(self, text: str, max_tokens: int) -> dict[str, Any]:
        # OpenAI's newer models refuse the old name. Local servers may ignore the new one, and
        # then write without limit.
        new_name = self._at_vendor or "max_tokens" in self._refused_fields
        schema = {"name": "answer", "strict": True, "schema": prompt.ANSWER_SCHEMA}
        return {
            "model": self._model,
            "messages": [
                {"role": "system", "content": self._system},
                {"role": "user", "content": text},
            ],
            "max_completion_tokens" if new_name else "max_tokens": max_tokens,
            self._SCHEMA_FIELD: {"type": "json_schema", "json_schema": schema},
        }

    def _drop_refused_field(self, request: dict[str, Any], reply: Reply) -> bool:
        # Switch only if the error names the new field. Otherwise the limit is just too high.
        wants_new = reply.status in (400, 422) and b"max_completion_tokens" in reply.body
        if wants_new and "max_tokens" in request:
            self._refused_fields.add("max_tokens")
            return True
        return super()._drop_refused_field(request, reply)

    def _tokens(self, usage: dict[str, Any]) -> tuple[int, int]:
        return usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0

    def _text(self, content: Any) -> str:
        choice = content["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        if message.get("refusal") or ending in ("length", "content_filter", "tool_calls"):
            raise self._unfinished(message.get("refusal") or ending, cut_short=ending == "length")
        text: str = (message["content"] or "").strip()
        return text


class Anthropic(_Chat):
    """A model behind Anthropic's Messages API."""

    _URL = "https://api.anthropic.com/v1"
    _KEY_FROM = "ANTHROPIC_API_KEY"
    _SCHEMA_FIELD = "output_config"

    def _path(self, base: str) -> str:
        return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def _headers(self) -> dict[str, str]:
        # The API's documentation puts the key in x-api-key, and its SDK in Authorization.
        key = {"x-api-key": self._key} if self._key else {}
        return {**super()._headers(), **key, "anthropic-version": "2026-10-21"}

    def _request(self, text: str, max_tokens: int) -> dict[str, Any]:
        return {
            "model": self._model,
            "max_tokens": max_tokens,
            "system": self._system,
            "messages": [{"role": "user", "content": text}],
            self._SCHEMA_FIELD: {"format": {"type": "json_schema", "schema": prompt.ANSWER_SCHEMA}},
        }

    def _tokens(self, usage: dict[str, Any]) -> tuple[int, int]:
        parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return sum(usage.get(each) or 0 for each in parts), usage.get("output_tokens") or 0

    def _text(self, content: Any) -> str:
        ending = content["stop_reason"]
        if ending != "end_turn":
            raise self._unfinished(ending, cut_short=ending == "max_tokens")
        return "".join(block["text"] for block in content["content"] if block["type"] == "text")


def _read_key(variable: str, address: Address) -> str:
    """Errors quote `variable` only if it looks like a name, in case the key itself was given."""
    if not re.fullmatch("[A-Z_][A-Z0-9_]*", variable) or credential_in(variable):
        raise SaysoError(
            "bad-key", "--key-from takes the name of an environment variable in capitals, not a key"
        )
    if not address.is_safe_for_keys:
        raise SaysoError("bad-url", "a key is sent only over https, or to this machine: use https")
    key = os.environ.get(variable, "").strip()
    if not key:
        raise SaysoError("no-key", f"there is no key in the environment: set {variable}")
    if not re.fullmatch("[!-~]+", key):
        raise SaysoError("bad-key", f"{variable} holds a space or a character that no key has")
    return key
