"""Which tablet is let in: the one that last gave the installer's code."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from secrets import compare_digest, randbelow, token_urlsafe

from gateway.domain.errors import VitalgateError
from gateway.domain.times import MINUTE
from gateway.durable import write_whole

_DIGITS, _TRIES = 8, 5
_FILE = "tablet"


@dataclass
class _Invitation:
    code: str
    until: float
    tries_left: int = _TRIES
    # Kept until the tablet shows that it has it, so that a double tap or a lost answer pairs all the same.
    token: str | None = None


class Tablet:
    """Only a digest is stored. It covers the patient, so the next one is not shown to the last."""

    CODE_LASTS = 10 * MINUTE

    def __init__(self, state_dir: Path, patient: str, url: str) -> None:
        self.url = url
        self._path, self._patient = state_dir / _FILE, patient
        self._invitation: _Invitation | None = None
        self._paired = self._path.read_bytes() if self._path.exists() else b""

    @property
    def is_paired(self) -> bool:
        return bool(self._paired)

    def invite(self, now: float) -> str:
        self._invitation = _Invitation(f"{randbelow(10**_DIGITS):0{_DIGITS}}", now + self.CODE_LASTS)
        return self._invitation.code

    def token_for(self, typed: str, now: float) -> str:
        invitation = self._invitation
        if invitation is None or now > invitation.until or not invitation.tries_left:
            raise VitalgateError(
                "No code is waiting. Run `vitalgate screen pair` on the gateway for a new one."
            )
        if not compare_digest("".join(filter(str.isdecimal, typed)).encode(), invitation.code.encode()):
            invitation.tries_left -= 1
            raise VitalgateError("That is not the code.")
        invitation.token = invitation.token or token_urlsafe()
        return invitation.token

    def keep(self, token: str) -> None:
        """Waits for the disk."""
        write_whole(self._path, self._digest(token))
        self._paired = self._digest(token)

    def forget(self) -> None:
        self._paired, self._invitation = b"", None
        try:
            self._path.unlink(missing_ok=True)
        except OSError as error:
            raise VitalgateError(f"it is shut out only until the next start: {error.strerror}") from None

    def admits(self, token: str) -> bool:
        if not compare_digest(self._digest(token), self._paired):
            return False
        if self._invitation and self._invitation.token:
            self._invitation = None
        return True

    def _digest(self, token: str) -> bytes:
        return sha256(f"{self._patient} {token}".encode(errors="replace")).hexdigest().encode()
