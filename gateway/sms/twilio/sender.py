import asyncio
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from yarl import URL

from gateway.domain.events import TextReceived
from gateway.domain.legible import legible_json
from gateway.sms.client import Answer, Client, basic_auth
from gateway.sms.provider import (
    OLDEST_REPLY,
    BarredError,
    ClockTrusted,
    Delivery,
    Provider,
    ProviderError,
    Receive,
    UndeliveredError,
)
from gateway.sms.twilio.codes import KEYWORDS, error_of
from gateway.sms.twilio.messages import Message, still_blocked
from gateway.sms.twilio.settings import TwilioSettings

# Seconds that a text may wait in Twilio's queue. It then fails, while it is still being followed.
_VALIDITY = 300
_ADVICE = {401: "check `account_sid` and `token`, and that the account is active", 429: "too many requests"}
# A reply may be listed a little after the time it bears.
_OVERLAP = timedelta(minutes=5)
_MOST_PAGES = 20
_TEXTS_CHECKED = 50


class _Accepted(BaseModel):
    sid: str


class _Page(BaseModel):
    messages: list[Message]
    next_page_uri: str | None = None


class _Failure(BaseModel):
    code: int


Parsed = TypeVar("Parsed", bound=BaseModel)


class Twilio(Provider):
    keywords = KEYWORDS

    def __init__(self, settings: TwilioSettings, clock_trusted: ClockTrusted) -> None:
        self._settings = settings
        self._sending = Client(settings, clock_trusted)
        self._polling = Client(settings, clock_trusted, reuse=True)
        self._account = URL(settings.url) / "2010-04-01/Accounts" / settings.account_sid
        self._messages = self._account / "Messages.json"
        self._auth = basic_auth(settings.api_key or settings.account_sid, settings.token.get_secret_value())
        # By Twilio's clock, which is right when the gateway's is not.
        self._read_until: datetime | None = None
        self._seen: set[str] = set()
        self._blocked: list[Message] = []

    async def send(self, phone: str, body: str) -> str:
        form = {"To": phone, "From": self._settings.sender, "Body": body, "ValidityPeriod": str(_VALIDITY)}
        if self._settings.messaging_service_sid:
            form["MessagingServiceSid"] = self._settings.messaging_service_sid
        answer = await self._sending.request("POST", self._messages, headers=self._auth, data=form)
        return _parsed(_Accepted, answer, phone).sid

    async def follow(self, reference: str) -> Delivery:
        message = await self._settled(reference)
        self._blocked = still_blocked([*self._blocked, message], message.date_created)
        if message.outcome == "delivered" or not (error := error_of(message.error_code, message.to)):
            return message.outcome or "unknown"
        # Through a messaging service, even an opt-out is told only now.
        raise error if isinstance(error, BarredError) else UndeliveredError(str(error))

    async def _settled(self, reference: str) -> Message:
        longest = self._settings.poll_every
        wait = longest / 10
        while True:
            await asyncio.sleep(wait)
            with suppress(ProviderError):
                answer = await self._get(self._account / "Messages" / f"{reference}.json")
                if (message := _parsed(Message, answer)).outcome:
                    return message
            wait = min(2 * wait, longest)

    async def check(self) -> None:
        """Twilio's own log outlasts a restart, and shows the texts of `alert test` too."""
        answer = await self._get(
            self._messages.with_query(From=self._settings.sender, PageSize=_TEXTS_CHECKED)
        )
        self._blocked = still_blocked([*self._blocked, *_parsed(_Page, answer).messages], _time_of(answer))
        if self._blocked:
            latest = self._blocked[-1]
            raise ProviderError(f"texts are not delivered: {error_of(latest.error_code, latest.to)}")

    async def listen(self, receive: Receive) -> None:
        while self._settings.takes_replies:
            replies = await self._recent_replies()
            for reply in reversed(replies):
                if reply.id not in self._seen:
                    receive(reply)
            self._seen = {reply.id for reply in replies}
            await asyncio.sleep(self._settings.poll_every)

    async def close(self) -> None:
        await self._sending.close()
        await self._polling.close()

    async def _get(self, url: URL) -> Answer:
        return await self._polling.request("GET", url, headers=self._auth)

    async def _recent_replies(self) -> list[TextReceived]:
        """Newest first, as Twilio lists them."""
        url = self._messages.with_query(To=self._settings.sender)
        if self._read_until:
            url = url.update_query({"DateSent>": f"{self._read_until - _OVERLAP:%Y-%m-%dT%H:%M:%SZ}"})
        replies: list[TextReceived] = []
        for _ in range(_MOST_PAGES):
            answer = await self._get(url)
            page = _parsed(_Page, answer)
            now = _time_of(answer)
            ages = [(now - each.date_created).total_seconds() for each in page.messages]
            replies += (
                TextReceived(each.sid, each.sender or "", each.body or "", age)
                for each, age in zip(page.messages, ages, strict=True)
                if each.direction == "inbound" and each.status == "received" and age <= OLDEST_REPLY
            )
            if not page.next_page_uri or max(ages, default=0) > OLDEST_REPLY:
                break
            # Only the query is taken from the answer, so the credentials go nowhere else.
            url = self._messages.with_query(URL(page.next_page_uri).query)
        self._read_until = now
        return replies


def _time_of(answer: Answer) -> datetime:
    return parsedate_to_datetime(answer.headers["Date"])


def _parsed(model: type[Parsed], answer: Answer, phone: str = "") -> Parsed:
    if not answer.ok:
        raise _failure(answer, phone)
    try:
        return model.model_validate_json(legible_json(answer.body))
    except ValidationError:
        raise ProviderError("the answer is not Twilio's; check `url`") from None


def _failure(answer: Answer, phone: str) -> ProviderError:
    try:
        code = _Failure.model_validate_json(legible_json(answer.body)).code
    except ValidationError:
        return ProviderError(f"HTTP {answer.status}")
    advice = _ADVICE.get(answer.status, f"HTTP {answer.status}")
    return error_of(code, phone) or ProviderError(f"Twilio error {code} ({advice})")
