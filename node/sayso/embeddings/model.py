"""Runs the model. A vector is 384 signed bytes."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy
from tokenizers import Tokenizer, Truncation

DIMENSIONS = 384
# A unit vector of this model has hardly any part beyond 0.4, so that is stored as 127.
SCALE = 320
# The model was trained on no more, and its time grows faster than the length.
_MOST_TOKENS = 256
_MARKERS = 2  # The tokens that start and end every text.
_MOST_THREADS = 4


class Model:
    def __init__(self, tokenizer: bytes, weights: bytes) -> None:
        # Unless this is set before it is imported, it reports its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime  # type: ignore[import-untyped]

        self._tokenizer = Tokenizer.from_str(tokenizer.decode()).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its own threads spin, which slows a busy machine.
        options.log_severity_level = 3
        providers = ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(weights, options, providers=providers)
        # `note` needs the same text twice, and `hold` compares every task again.
        self.embed = lru_cache(maxsize=256)(self._embed)

    def embed_all(self, texts: Sequence[str]) -> list[bytes]:
        """Not as one batch, which is no faster, and makes each result depend on the other texts."""
        if len(texts) < 2:
            return list(map(self.embed, texts))
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
            return list(pool.map(self._embed, texts))

    def similarity(self, one: str, other: str) -> float:
        """The cosine of two texts: 1 for the same, and about 0 for unrelated ones."""
        first, second = (as_numbers(self.embed(each)) for each in (one, other))
        return float(first @ second) / SCALE**2

    def familiarity(self, text: str) -> float:
        """Words for each token: 1 if the model knows every word, and less if it splits some."""
        words = re.findall(r"[^\W_]+", text)[: _MOST_TOKENS // 8]
        return len(words) / max(1, len(self._tokens(" ".join(words))) - _MARKERS)

    def _tokens(self, text: str) -> list[int]:
        valid = text.encode(errors="replace").decode()
        return self._tokenizer.encode(valid, padding=None, truncation=Truncation(_MOST_TOKENS)).ids

    def _embed(self, text: str) -> bytes:
        ids = numpy.array([self._tokens(text)], dtype=numpy.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, given)[0][0].mean(axis=0)
        scaled = numpy.rint(mean * (SCALE / numpy.linalg.norm(mean)))
        return bytes(scaled.clip(-127, 127).astype(numpy.int8))


def as_numbers(vector: bytes) -> "numpy.typing.NDArray[numpy.float32]":
    return numpy.frombuffer(vector, numpy.int8).astype(numpy.float32)
