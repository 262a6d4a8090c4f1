"""Sentences to vectors."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from zstgan.config import Pretrained
from zstgan.errors import explained
from zstgan.io.hub import pretrained_file
from zstgan.native import core

GRAPH_FILE = "onnx/model.onnx"
TOKENIZER_FILE = "tokenizer.json"
_BATCH_SIZE = 64


def plain_words(sentence: str) -> str:
    """Case and punctuation say nothing about looks, so "Red petals." must equal "red petals"."""
    return " ".join(re.findall(r"\w+", sentence.lower()))


def words_of(sentence: str) -> list[str]:
    return [word for word in core.split_words(sentence) if word != core.PAUSE]


class SentenceEncoder:
    """A sentence transformer as ONNX: the mean of its token states, at unit length."""

    def __init__(self, graph: Path, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.enable_padding()  # To the longest of a batch, not the stored fixed length.
        self._tokenizer.enable_truncation(core.MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = len(os.sched_getaffinity(0))  # The default ignores a CPU set.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    @classmethod
    def load(cls, model: Pretrained) -> Self:
        return cls(pretrained_file(model, GRAPH_FILE), pretrained_file(model, TOKENIZER_FILE))

    def check(self, sentence: str) -> None:
        """A long caption is cut short, but a long target is refused, as is an empty one."""
        words = plain_words(sentence)
        read = self._tokenizer.encode(words)
        cut = sum(piece.special_tokens_mask.count(0) for piece in read.overflowing)
        with explained():
            core.check_sentence(has_words=bool(words), tokens=len(read) + cut)

    def __call__(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        words = [plain_words(sentence) for sentence in sentences]
        # Sentences of like length share a batch, so that little of it is padding.
        order = sorted(range(len(words)), key=lambda index: len(words[index]))
        batches = [order[start : start + _BATCH_SIZE] for start in range(0, len(order), _BATCH_SIZE)]
        vectors = np.concatenate([self._encode([words[index] for index in batch]) for batch in batches])
        return vectors[np.argsort(order)]

    def _encode(self, sentences: list[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(sentences)
        ids = np.array([encoding.ids for encoding in encodings], dtype=np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {put.name: known[put.name] for put in self._session.get_inputs()})[0]
        return np.stack([core.pool_tokens(row[used > 0]) for row, used in zip(states, mask, strict=True)])
