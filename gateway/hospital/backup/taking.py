"""Taking a backup. It only reads, so it neither holds up a server nor upgrades an older one's database."""

from datetime import UTC, datetime
from pathlib import Path

from gateway.domain.errors import VitalgateError
from gateway.durable import sync
from gateway.hospital import unfinished
from gateway.hospital.backup import archive, config_files, postgresql, sqlite
from gateway.hospital.backup.places import explained, storage_of


def take(config: Path, target: Path) -> tuple[Path, list[str]]:
    """`target` is a new file, or a folder for one. Returns the file, and what to tell."""
    storage, now, notices = storage_of(config), datetime.now(UTC), list[str]()
    url, folder = storage.database and storage.database.get_secret_value(), storage.state_dir
    with explained("back up"):
        path = target / f"vitalgate-{now:%Y%m%dT%H%M%SZ}.zip" if target.is_dir() else target
        if path.exists():
            raise VitalgateError(f"{path} exists; name a new file, or a folder")
        if not path.suffix:
            notices.append(
                f"There is no folder {path}, so the backup is a file of that name, and another to it will"
                " fail. If you meant a folder, rename the file and make the folder."
            )
        if not path.parent.is_dir():
            raise VitalgateError(f"there is no folder {path.parent}")
        # Nothing has the backup's name until it is whole and has been read back.
        with unfinished.folder_beside(path) as scratch:
            draft = scratch / "backup.zip"
            with archive.writing(draft) as writer:
                files, tables = config_files.save(config, writer, notices), None
                if url:
                    tables = postgresql.save(url, writer)
                else:
                    sqlite.save(folder, writer, scratch)
                manifest = archive.Manifest(
                    taken=f"{now:%Y-%m-%d %H:%M:%S} UTC",
                    config=config,
                    state_dir=folder.relative_to(config.parent)
                    if folder.is_relative_to(config.parent)
                    else folder,
                    database=url or None,
                    files=files,
                    tables=tables,
                )
                writer.finish(manifest)
            sync(draft)
            with archive.checked(draft):
                draft.rename(path)
        sync(path.parent)
    return path, notices
