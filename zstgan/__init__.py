"""Zero-shot image translation: redraw a photo as a class that the model never trained on."""

import os
from pkgutil import extend_path

# Lets a source checkout find the compiled extension of an installed copy.
__path__ = extend_path(__path__, __name__)

from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError
from zstgan.model.style import Style
from zstgan.runtime.translator import Translator

# ONNX Runtime, which loads later, would report its use over the network, from a thread that hangs a forked
# child at its exit.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["NoSubject", "NoSubjectWarning", "Style", "Translator", "ZstganError"]
