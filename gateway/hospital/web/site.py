"""Turns a view into a handler: sign-in, roles, the audit trail, live updates and rendering."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from sqlalchemy import Connection
from yarl import URL

from gateway.domain.errors import VitalgateError
from gateway.hospital.admin import accounts
from gateway.hospital.admin.accounts import CLINICAL, Session, User, UserRole
from gateway.hospital.care import census
from gateway.hospital.care.alerts import Outdated
from gateway.hospital.care.patients import NotFound
from gateway.hospital.care.routing import load_routing
from gateway.hospital.db.database import Database
from gateway.hospital.link import Link
from gateway.hospital.problems import CANNOT_WRITE, PROBLEMS
from gateway.hospital.settings import OFFLINE_AFTER, Settings
from gateway.hospital.web.account_forms import SignInForm
from gateway.hospital.web.guard import NO_DATABASE, Guard, csrf
from gateway.hospital.web.held import Held, is_ours
from gateway.hospital.web.looks import Looks
from gateway.hospital.web.news import News
from gateway.hospital.web.once import act_once, actions_so_far
from gateway.hospital.web.rendering import environment
from gateway.hospital.web.urls import Urls
from gateway.hospital.web.views import Media, Outcome, Page, PageRequest, Redirect

View = Callable[[Connection, PageRequest], Outcome]

# An open page asks again with this header, and is answered when something has changed.
_SHOWN = "X-Shown-Revision"


class Site:
    def __init__(self, settings: Settings, database: Database, link: Link, url: Urls) -> None:
        self.settings, self.database, self.guard = settings, database, Guard(settings.web)
        self.url, self._link, self._templates = url, link, environment(settings, url)
        self._looks, self._news = Looks(database), News(database)

    async def session(self, request: web.Request, roles: Collection[UserRole] = ()) -> Session:
        session = await self.database.read(accounts.session_of, self.guard.token(request))
        at_the_ward = request.match_info.route.name == "ward"
        if session is None:
            if _SHOWN in request.headers:
                raise web.HTTPUnauthorized
            wanted = {"next": request.raw_path} if request.method == "GET" and not at_the_ward else {}
            raise web.HTTPSeeOther(self.url("sign_in").with_query(wanted))
        if roles and session.user.role not in roles:
            if at_the_ward:
                raise web.HTTPSeeOther(self.url("fleet"))
            raise web.HTTPForbidden(text="Your role does not allow this. Ask an administrator.")
        return session

    def shows(self, view: View, what: str, roles: Collection[UserRole] = CLINICAL) -> Handler:
        async def handler(request: web.Request) -> web.Response:
            with self._link.giving_way():
                session = await self.session(request, roles)
            if _SHOWN in request.headers:
                patient = request.match_info.get("patient")
                await self._news.wait(patient, request.headers[_SHOWN], partial(_has_left, request))
                if _has_left(request):
                    return web.Response(status=204)
            with self._link.giving_way():
                return await self._show(request, session, view, what)

        return handler

    async def _show(self, request: web.Request, session: Session, view: View, what: str) -> web.Response:
        page_request, problems = await self._page_request(request, session), request.app[PROBLEMS]
        outcome = await _or_problem(self.database.read(_as_of_now, view, page_request))
        if isinstance(outcome, Page) and outcome.status != 200:
            return await self.respond(request, outcome, session)
        patient, again = request.match_info.get("patient"), _SHOWN in request.headers
        listed = outcome.listed if isinstance(outcome, Page) else ()
        entering = self._looks.enter(page_request, what, patient, listed, problems, again=again)
        # The entry may wait for a transaction of readings, and the page is drawn meanwhile.
        _, response = await asyncio.gather(entering, self.respond(request, outcome, session))
        if problems.storing_fails and page_request.heard_since < math.inf:
            # That has only just come to light.
            page_request = await self._page_request(request, session)
            outcome = await _or_problem(self.database.read(_as_of_now, view, page_request))
            return await self.respond(request, outcome, session)
        return response

    def does(self, view: View, roles: Collection[UserRole] = CLINICAL) -> Handler:
        """The view runs once for each form, in one transaction, and writes its own audit entry."""

        async def handler(request: web.Request) -> web.Response:
            if (holding := await self._hold(request)) is not None:
                return holding
            session = await self.session(request, roles)
            page_request = await self._page_request(request, session)
            if CANNOT_WRITE.part in request.app[PROBLEMS].current:
                # Behind a lock it would wait for minutes, and might then count after all.
                raise web.HTTPServiceUnavailable(text=NO_DATABASE)
            acting = self.database.write(act_once, view, page_request, request.path)
            outcome = await _or_problem(acting, page_request.text("note"))
            return await self.respond(request, outcome, session)

        return handler

    async def _hold(self, request: web.Request) -> web.Response | None:
        """The page that keeps a form's typing, if the sign-in under which it was drawn has ended."""
        if (typed := await self.guard.typed_here(request)) is None:
            return None
        held = Held.of(request.raw_path, typed)
        session = await self.database.read(accounts.session_of, self.guard.token(request))
        if session is None:
            return await self.ask_to_sign_in(request, SignInForm(held=held.packed), 401)
        if self.guard.is_current(request, typed):
            return None
        return await self.respond(request, Page("held.html", {"held": held}, 403), session)

    async def ask_to_sign_in(self, request: web.Request, form: SignInForm, status: int) -> web.Response:
        token = self.guard.token(request)
        page = Page("sign_in.html", {"form": form, "csrf": csrf(token)}, status)
        return self.guard.give(await self.respond(request, page), token)

    async def _page_request(self, request: web.Request, session: Session) -> PageRequest:
        fields, address = await self.guard.fields(request), self.guard.address(request)
        now, problems = time.time(), request.app[PROBLEMS]
        since = math.inf if problems.storing_fails else self._deaf_until(now, problems.stored_again)
        return PageRequest(
            self.settings, self.url, session.user, address, now, request.match_info, fields, since
        )

    def _deaf_until(self, now: float, stored_again: float) -> float:
        """When it last began to hear the homes again, if some may not have reported since."""
        link = self._link
        ago = min(link.steady_for if link.connected.is_set() else math.inf, time.monotonic() - stored_again)
        return now - ago if ago < OFFLINE_AFTER else 0.0

    async def respond(
        self, request: web.Request, outcome: Outcome, session: Session | None = None
    ) -> web.Response:
        if isinstance(outcome, Redirect):
            return web.Response(status=303, headers={"Location": str(outcome.location)})
        if isinstance(outcome, Media):
            return _in_part(request, outcome)
        context: dict[str, object] = {
            "user": session and session.user,
            "csrf": csrf(session.token) if session else "",
            "refused": outcome.status >= 400,
            "revision": 0,
            "recovering": bool(session and session.recovering),
            "here": request.rel_url,
            "now": time.time(),
            "receiving": self._link.connected.is_set(),
            "paging": bool(self.settings.sms),
            "unheard": 0,
            "storing_fails": request.app[PROBLEMS].storing_fails,
            "troubles": request.app[PROBLEMS].everywhere,
        }
        html = await asyncio.to_thread(self._draw, outcome, context, session)
        return web.Response(text=html, content_type="text/html", status=outcome.status)

    def _draw(self, page: Page, context: dict[str, object], session: Session | None) -> str:
        if session:
            with self.database.reading() as sql:
                context = context | _on_every_page(sql, session.user)
        return self._templates.get_template(page.template).render(context | page.context)


def _as_of_now(sql: Connection, view: View, request: PageRequest) -> Outcome:
    """With the revision from before it was read. A busy server is slow to start each read, so this is one."""
    revision, since = census.revision(sql, request.path.get("patient")), request.heard_since
    if not isinstance(outcome := view(sql, request), Page):
        return outcome
    unheard = census.count_unheard(sql, request.now, since) if 0 < since < math.inf else 0
    return replace(outcome, context={"revision": revision, "unheard": unheard} | outcome.context)


def _has_left(request: web.Request) -> bool:
    """Each time that someone leaves a live page, its last request is still waiting."""
    return request.transport is None


def _on_every_page(sql: Connection, user: User) -> dict[str, object]:
    misread = user.role in CLINICAL and load_routing(sql)[1].misread
    return {"once": actions_so_far(sql, user.login), "rota_misread": misread}


def _in_part(request: web.Request, media: Media) -> web.Response:
    """A player can seek only where ranges are served. One that makes no sense gets the whole."""
    size, response = len(media.content), web.Response(body=media.content, content_type=media.content_type)
    with suppress(ValueError):
        start, end, _ = request.http_range.indices(size)
        if "Range" in request.headers and start < end:
            response.set_status(206)
            response.body = media.content[start:end]
            response.headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return response


async def _or_problem(outcome: Awaitable[Outcome], typed: str = "") -> Outcome:
    try:
        return await outcome
    except Outdated as error:
        return Page("outdated.html", {"refusal": error, "typed": typed}, 409)
    except VitalgateError as error:
        return Page("problem.html", {"problem": str(error)}, 404 if isinstance(error, NotFound) else 400)


def back_to(wanted: str, otherwise: URL) -> Redirect:
    """Only ever to one of our own pages."""
    return Redirect(wanted if is_ours(wanted) else otherwise)
