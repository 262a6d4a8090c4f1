"""Keeps ONNX Runtime sessions alive in a forked child: freeing one would hang on its lost threads."""

import ctypes
import os
import weakref
from typing import TypeVar

Owner = TypeVar("Owner")

_owners: weakref.WeakSet[object] = weakref.WeakSet()


def never_freed_in_children(owner: Owner) -> Owner:
    """`owner` is a session, or holds one."""
    _owners.add(owner)
    return owner


def _keep_for_ever() -> None:
    for owner in _owners:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(owner))  # Any container is emptied at exit.


os.register_at_fork(after_in_child=_keep_for_ever)
