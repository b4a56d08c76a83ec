"""A server that cuts a question to fit its model's context, as Ollama does, gives no verdict."""

import json
import re

import pytest

from sayso.reasoners import Anthropic, OpenAI, ReasonerError
from tests.node.reasoners.mock_api import ACCEPT, completion, error, reply

WRITTEN = 200


def tokens_in(request):
    texts = [request.get("system", ""), *(each["content"] for each in request["messages"])]
    return len(re.findall(r" ?[A-Za-z]+|.", "".join(texts)))


def cutting(context, kept, cached=0):
    """Cuts a prompt that is over `context` tokens to `kept`, says nothing, and accepts."""

    def send(handler):
        whole = tokens_in(handler.server.requests[-1].body)
        read = whole if whole <= context else kept
        if handler.path.endswith("/messages"):
            usage = {"input_tokens": read - cached, "cache_read_input_tokens": cached}
            content = {"content": [{"type": "text", "text": ACCEPT}], "stop_reason": "end_turn"}
            content["usage"] = usage | {"output_tokens": WRITTEN}
        else:
            content = {"choices": [{"message": {"content": ACCEPT}, "finish_reason": "stop"}]}
            content["usage"] = {"prompt_tokens": read, "completion_tokens": WRITTEN}
        reply(200, content)(handler)

    return send


@pytest.fixture(params=[OpenAI, Anthropic])
def model(request, api):
    return request.param("m", url=api.url)


@pytest.fixture
def size(api, model, question):
    """Makes the question long, and gives its number of tokens."""
    question["proposal"]["value"] = "0123456789" * 400
    api.script = [cutting(10**6, 0)] * 2
    model(question)
    return tokens_in(api.requests[0].body)


@pytest.mark.parametrize("spare", [-2000, -1, WRITTEN - 1])
@pytest.mark.parametrize("share_kept", [1, 0.5])
def test_a_question_that_did_not_fit_with_its_answer(api, model, question, size, spare, share_kept):
    api.script = [cutting(size + spare, int((size + spare) * share_kept))] * 2
    with pytest.raises(ReasonerError, match="OLLAMA_CONTEXT_LENGTH") as caught:
        model(question)
    assert not caught.value.lasting


def test_a_question_that_fits_is_answered_whatever_was_cached(api, model, question, size):
    context = size + WRITTEN + 20
    api.script = [cutting(context, context), cutting(context, context, cached=size - 5)]
    assert model(question) == json.loads(ACCEPT)
    assert api.requests[-1].body["max_tokens"] == 16


@pytest.mark.parametrize("script", [[completion()], [cutting(10**6, 0), error(400)]])
def test_with_no_count_only_a_short_question_is_answered(api, question, script):
    model = OpenAI("m", url=api.url)
    api.script = [*script]
    assert model(question) == json.loads(ACCEPT)
    api.script, question["proposal"]["value"] = [*script], "é" * 2000
    with pytest.raises(ReasonerError, match="does not count"):
        model(question)
