from collections import defaultdict

import pytest

from zstgan import Translator
from zstgan.runtime.backends.backend import Backend


@pytest.fixture
def watched():
    """Gives a Translator on the same graphs that poses as `device`, and the sizes of its batches by graph.

    `change(graph, inputs, output)` replaces each output.
    """

    def watch(translator, device="cpu", change=lambda graph, inputs, output: output):
        batches = defaultdict(list)

        def load(graph):
            def run(inputs):
                batches[graph].append(len(next(iter(inputs.values()))))
                return change(graph, inputs, translator.backend.run(graph, inputs))

            return run

        return Translator(translator.model, Backend("native", device, "fp32", load)), batches

    return watch
