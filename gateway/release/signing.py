"""The maker's keys, and the TUF metadata that they sign.

The root key says which key may sign releases, and is needed only to change that. The signing key stands for
TUF's three other roles, as a release is signed once and offline.
"""

import os
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from securesystemslib.signer import CryptoSigner
from tuf.api.metadata import Metadata, MetaFile, Root, Snapshot, TargetFile, Targets, Timestamp

from gateway.domain.errors import VitalgateError
from gateway.release import bundle
from gateway.release.bundle import METADATA, TARGETS
from gateway.release.contents import CONTENTS, Contents, Refused
from gateway.release.trust import check_root

TRUST_ROOT, ROOT_KEY, SIGNING_KEY = "root.json", "root.key", "signing.key"
_ROLES = {ROOT_KEY: (Root.type,), SIGNING_KEY: (Targets.type, Snapshot.type, Timestamp.type)}
_ROOT_LASTS = timedelta(days=3650)
_HASHES = ["sha256"]


class Keys:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def create(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True)
        self._replace(Root(), _ROLES, [])

    def rotate(self, root_too: bool) -> None:
        root = self._root()
        old = self._signer(ROOT_KEY, root)
        root.version += 1
        self._replace(root, _ROLES if root_too else [SIGNING_KEY], [old])

    def _replace(self, root: Root, names: Collection[str], signers: list[CryptoSigner]) -> None:
        """A new root is signed by the old root key and the new, so that gateways can follow the chain."""
        new = {name: CryptoSigner.generate_ed25519() for name in names}
        for name, signer in new.items():
            for role in _ROLES[name]:
                for keyid in list(root.roles[role].keyids):
                    root.revoke_key(keyid, role)
                root.add_key(signer.public_key, role)
        root.expires = datetime.now(UTC) + _ROOT_LASTS
        signed = _signed(root, *signers, *([new[ROOT_KEY]] if ROOT_KEY in new else []))
        files = {name: signer.private_bytes for name, signer in new.items()}
        files |= {f"{root.version}.{TRUST_ROOT}": signed, TRUST_ROOT: signed}
        # No key is replaced until every new file has been written.
        for name, content in files.items():
            with open(self._folder / f"{name}.new", "wb", opener=_private) as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft)
        for name in files:
            (self._folder / f"{name}.new").replace(self._folder / name)

    def _root(self) -> Root:
        path = self._folder / TRUST_ROOT
        try:
            return check_root(path.read_bytes())
        except (FileNotFoundError, Refused):
            raise VitalgateError(
                f"{path} is missing or damaged; give the folder that `vitalgate release keygen` wrote"
            ) from None

    def _signer(self, name: str, root: Root) -> CryptoSigner:
        path = self._folder / name
        try:
            signer = CryptoSigner(load_pem_private_key(path.read_bytes(), None))
        except (ValueError, TypeError):
            raise VitalgateError(f"{path} is not a key that `vitalgate release keygen` wrote") from None
        if signer.public_key.keyid not in root.roles[_ROLES[name][0]].keyids:
            raise VitalgateError(f"{path} is not the key that {TRUST_ROOT} names; it may have been rotated")
        return signer

    def check(self) -> None:
        self._signer(SIGNING_KEY, self._root())

    def sign(self, contents: Contents, wheels: Sequence[Path], expires: datetime, out: Path) -> None:
        listing = contents.model_dump_json().encode()
        targets = {wheel.name: TargetFile.from_file(wheel.name, str(wheel), _HASHES) for wheel in wheels}
        targets[CONTENTS] = TargetFile.from_data(CONTENTS, listing, _HASHES)
        index = self._metadata(targets, expires)
        index[f"{TARGETS}{targets[CONTENTS].hashes['sha256']}.{CONTENTS}"] = listing
        bundle.write(out, index, {targets[wheel.name].hashes["sha256"]: wheel for wheel in wheels})

    def _metadata(self, files: Mapping[str, TargetFile], expires: datetime) -> dict[str, bytes]:
        # The time serves as TUF's version, so that there is no counter to lose.
        root, number = self._root(), time.time_ns() // 1000
        signer = self._signer(SIGNING_KEY, root)
        targets = _signed(Targets(number, expires=expires, targets=dict(files)), signer)
        listed = {"targets.json": MetaFile.from_data(number, targets, _HASHES)}
        snapshot = _signed(Snapshot(number, expires=expires, meta=listed), signer)
        newest = MetaFile.from_data(number, snapshot, _HASHES)
        texts = {
            f"{number}.targets.json": targets,
            f"{number}.snapshot.json": snapshot,
            "timestamp.json": _signed(Timestamp(number, expires=expires, snapshot_meta=newest), signer),
        }
        for name in (f"{version}.{TRUST_ROOT}" for version in range(1, root.version + 1)):
            texts[name] = (self._folder / name).read_bytes()
        return {METADATA + name: text for name, text in texts.items()}


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _signed(role: Any, *signers: CryptoSigner) -> bytes:
    metadata = Metadata(role)
    for signer in signers:
        metadata.sign(signer, append=True)
    return metadata.to_bytes()
