"""A context costs a process, so all work on one device shares one."""

from ._native import Context

_contexts: dict[tuple[str, bool], Context] = {}


def context(device: str | None = None, *, doubles: bool = False) -> Context:
    """The context for a choice of device, as in SUREFOOT_DEVICE. It takes under a microsecond.

    It is a new object after a fork, or after a failure that no device recovered from. So ask at
    each use, and make again what was made for another.
    """
    key = (device or "", doubles)
    known = _contexts.get(key)
    if known is not None and known.works():
        return known
    made = Context(*key)
    if known is not None and _contexts.get(key) is known:
        _contexts.pop(key, None)
    return _contexts.setdefault(key, made)  # Another thread may have been quicker.
