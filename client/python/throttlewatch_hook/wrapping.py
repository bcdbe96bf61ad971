"""Adds observers to a library's methods. Whatever an observer raises is dropped.

The method gets the same arguments, and its caller the same result or exception, as without them.
"""

from __future__ import annotations

import functools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    # `before` gets the method's arguments. `after` gets what `before` returned, and the result.
    Before = Callable[..., Any]
    After = Callable[[Any, Any], None]


def _quietly(observer: Before | None, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return observer(*args, **kwargs) if observer else None
    except Exception:
        return None


def observe(owner: type, name: str, before: Before, after: After | None = None) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    def observed(*args: Any, **kwargs: Any) -> Any:
        noted = _quietly(before, *args, **kwargs)
        result = method(*args, **kwargs)
        if noted is not None:
            _quietly(after, noted, result)
        return result

    setattr(owner, name, observed)


def observe_async(owner: type, name: str, before: Before, after: After | None = None) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    async def observed(*args: Any, **kwargs: Any) -> Any:
        noted = _quietly(before, *args, **kwargs)
        result = await method(*args, **kwargs)
        if noted is not None:
            _quietly(after, noted, result)
        return result

    setattr(owner, name, observed)


def observe_failure(owner: type, name: str, failed: Callable[[], None]) -> None:
    """Calls `failed` whenever the method raises."""
    method = getattr(owner, name)

    @functools.wraps(method)
    def observed(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except Exception:
            _quietly(failed)
            raise

    setattr(owner, name, observed)
