"""What every request passes: browser protections, the session's cookie and the check of forms."""

import hmac
from collections.abc import Mapping
from secrets import token_urlsafe

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from multidict import MultiDict
from sqlalchemy.exc import InternalError, OperationalError

from gateway.domain.legible import legible
from gateway.hospital.settings import Web

log = structlog.get_logger()

LARGEST_FORM = 2**20
_FORM = "application/x-www-form-urlencoded"
_SITE, _OURS = "Sec-Fetch-Site", "same-origin"
_ROOM_FOR_THE_FORM = 2048
_EXPIRED = "This form has expired. Go back, reload the page and try again."
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; media-src 'self';"
    " connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
NO_DATABASE = (
    "The database does not answer, or takes no writes. Nothing was saved, and nobody can sign in."
    " Each gateway still texts its own contacts. Ring whoever runs the server."
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "vitalgate",
}


@web.middleware
async def survive_the_database(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (OperationalError, InternalError) as error:
        log.warning("a page could not reach the database", reason=str(error.orig))
        raise web.HTTPServiceUnavailable(text=NO_DATABASE) from None


class Guard:
    """Every browser has a random cookie. Signing in replaces it with one that the database knows."""

    def __init__(self, settings: Web) -> None:
        self._behind_proxy, self._secure = settings.behind_proxy, settings.url.startswith("https:")
        self._cookie = "__Host-vitalgate" if self._secure else "vitalgate"

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)
        if request.path.startswith("/static/") and response.status == 200 and "v" in request.query:
            # A style or a script, whose address changes with its content.
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        if self._secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"

    def address(self, request: web.Request) -> str:
        forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())) if self._behind_proxy else ""
        return ascii(forwarded.rpartition(",")[2].strip() or request.remote or "")[1:-1][:64]

    def token(self, request: web.Request) -> str:
        token = request.cookies.get(self._cookie, "")
        return token if token and token.isascii() else token_urlsafe(32)

    def give(self, response: web.Response, token: str) -> web.Response:
        response.set_cookie(self._cookie, token, httponly=True, samesite="Lax", secure=self._secure)
        return response

    async def fields(self, request: web.Request) -> MultiDict[str]:
        """The query, or a form that came from one of our own pages."""
        if request.method != "POST":
            return MultiDict((name, legible(value)) for name, value in request.query.items())
        form = await _posted(request)
        if not self.is_current(request, form):
            raise web.HTTPForbidden(text=_EXPIRED)
        return form

    async def file(self, request: web.Request, name: str, largest: int) -> bytes:
        """From one of our own pages. Raises `HTTPRequestEntityTooLarge` as soon as it is past `largest`."""
        try:
            form = await request.clone(client_max_size=largest + _ROOM_FOR_THE_FORM).post()
        except (ValueError, LookupError):
            raise web.HTTPBadRequest(text="That is not a form with a file.") from None
        if not self.is_current(request, {"csrf": legible(str(form.get("csrf", "")))}):
            raise web.HTTPForbidden(text=_EXPIRED)
        if not isinstance(sent := form.get(name), web.FileField):
            return b""
        with sent.file:
            return sent.file.read()

    def is_current(self, request: web.Request, form: Mapping[str, str]) -> bool:
        """Whether one of our pages drew it for the cookie that the browser has now."""
        return request.headers.get(_SITE, _OURS) == _OURS and hmac.compare_digest(
            form.get("csrf", "").encode(), csrf(self.token(request)).encode()
        )

    async def typed_here(self, request: web.Request) -> MultiDict[str] | None:
        """A form from one of our pages, even if it was drawn under an earlier cookie."""
        if request.content_type != _FORM:
            return None
        form = await _posted(request)
        return form if self.is_current(request, form) or request.headers.get(_SITE) == _OURS else None


async def _posted(request: web.Request) -> MultiDict[str]:
    if request.content_type != _FORM:
        raise web.HTTPUnsupportedMediaType
    try:
        return MultiDict((name, legible(str(value))) for name, value in (await request.post()).items())
    except (ValueError, LookupError):
        raise web.HTTPBadRequest(text="That is not a form in UTF-8.") from None


def bearer_token(request: web.Request) -> str:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def csrf(token: str) -> str:
    return hmac.digest(token.encode(), b"csrf", "sha256").hex()
