"""Addresses by the names of their routes, so that `app.py` alone spells a path."""

from functools import lru_cache

from aiohttp.web import UrlDispatcher
from yarl import URL


class Urls:
    def __init__(self, router: UrlDispatcher) -> None:
        self._router = router
        # A list has hundreds of addresses, and a file's ends in a digest of its content.
        self._made = lru_cache(maxsize=8192)(self._make)

    def __call__(self, route: str, /, **parts: object) -> URL:
        return self._made(route, **parts)

    def _make(self, route: str, /, **parts: object) -> URL:
        return self._router[route].url_for(**{name: str(part) for name, part in parts.items()})
