"""The word encoder predicts a style from a caption's words. That prediction is E_a's input.

A sentence embedding hardly tells "black head, red belly" from "red head, black belly". A convolution over
pretrained word vectors does (Kim, 2014; Reed et al., 2016). The native engine has a twin of this file.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WINDOW = 5
_WORD_WIDTH = 64
_PHRASES = 256
_HIDDEN_WIDTH = 512


class WordEncoder(nn.Module):
    mean: Tensor
    stretch: Tensor
    reach: Tensor

    def __init__(self, word_size: int, style_size: int) -> None:
        super().__init__()
        self.word = nn.Linear(word_size, _WORD_WIDTH)
        self.phrase = nn.Linear(WINDOW * _WORD_WIDTH, _PHRASES)
        self.hidden = nn.Linear(2 * _PHRASES, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, style_size)
        self.register_buffer("mean", torch.zeros(style_size))
        self.register_buffer("stretch", torch.zeros(style_size))
        self.register_buffer("reach", torch.ones(1))

    def forward(self, vectors: Tensor, captions: Tensor) -> Tensor:
        """A predicted style is too near the mean, so its offset is stretched: less as it nears `reach`."""
        offsets = self.expected_offsets(vectors, captions)
        room = (1 - offsets.norm(dim=1, keepdim=True) / self.reach).clamp(min=0)
        return torch.addcmul(self.mean, offsets, 1 + room * self.stretch)

    def expected_offsets(self, vectors: Tensor, captions: Tensor, dropout: float = 0.0) -> Tensor:
        """`captions` are [N, places] rows of the words' `vectors`, with -1 after a caption's end."""
        used, captions = captions.unique(return_inverse=True)
        is_word = used >= 0
        words = F.embedding(captions, self.word(vectors[used]) * is_word[:, None])
        owners, places = is_word[captions].nonzero().T
        windows = F.pad(words, (0, 0, WINDOW // 2, WINDOW // 2))
        spans = (owners * windows.shape[1] + places)[:, None] + torch.arange(WINDOW, device=places.device)
        phrases = self.phrase(F.embedding(spans, windows.flatten(0, 1)).flatten(1)).relu()

        lengths = torch.bincount(owners, minlength=len(captions))
        strongest = torch.segment_reduce(phrases, "max", lengths=lengths, initial=0)
        total = phrases.new_zeros(strongest.shape).index_add(0, owners, phrases)
        pooled = torch.cat([strongest, total / (4 * lengths[:, None].clamp(min=1)).sqrt()], dim=1)
        hidden = F.leaky_relu(self.hidden(F.dropout(pooled, dropout)), 0.2)
        offsets: Tensor = self.output(F.dropout(hidden, dropout))
        return offsets
