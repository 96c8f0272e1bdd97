"""The style and the script of every page, each joined from its files, as a browser pays for every file."""

from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, Self

from aiohttp import web

STATIC = Path(__file__).parent / "static"


class Bundle(NamedTuple):
    content: bytes
    content_type: str
    # It is in the address, so a browser can keep the bundle for good.
    version: str

    @classmethod
    def of(cls, content_type: str, *names: str) -> Self:
        content = b"\n".join((STATIC / name).read_bytes() for name in names)
        return cls(content, content_type, sha256(content).hexdigest()[:16])

    async def serve(self, _: web.Request) -> web.Response:
        return web.Response(body=self.content, content_type=self.content_type, charset="utf-8")


STYLE = Bundle.of("text/css", "base.css", "forms.css", "clinical.css", "lists.css", "print.css")
# The last two need the browser's storage. Where that is turned off, the page must still stay current.
SCRIPT = Bundle.of("text/javascript", "morph.js", "still.js", "live.js", "place.js", "forms.js")
