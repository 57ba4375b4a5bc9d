"""The files that a command writes where the user says."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..core.errors import DataError

_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


def check(path: Path | None, *suffixes: str) -> None:
    """Refuse before the work, which may take hours, and replace only a file of the same kind.

    In `--record a.csv b.csv` the record's name was forgotten, and a.csv is someone's data.
    """
    if not path or _is_stream(path):
        return
    exists = os.access(path, os.F_OK)
    if not os.access(f"{_target(path).parent}/.", os.W_OK) or (
        exists and (path.is_dir() or not os.access(path, os.W_OK))
    ):
        raise DataError(f"{path} cannot be written: name a file in a folder that you can write to.")
    if exists and path.stat().st_size and path.suffix.lower() not in suffixes:
        raise DataError(
            f"{path} exists and is not a {suffixes[0]} file, so it will not be overwritten."
        )


def write(path: Path, text: str | Iterable[str]) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    content = (
        part.encode(errors="replace") for part in ([text] if isinstance(text, str) else text)
    )
    try:
        if _is_stream(path):
            sys.stdout.flush()  # it may be the same stream
            with path.open("ab") as stream:
                stream.writelines(content)
        else:
            _replace(_target(path), content)
    except OSError as error:
        raise DataError(f"{path} could not be written: {error.strerror}.") from error


def _replace(path: Path, content: Iterable[bytes]) -> None:
    draft = path.with_name(f".itemlens-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # there may be no old file, and some disks have no modes
                shutil.copymode(path, draft)
                if os.name == "posix":
                    os.chown(draft, -1, path.stat().st_gid)
                    os.chown(draft, path.stat().st_uid, -1)
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _target(path: Path) -> Path:
    """What a symbolic link points to. Unlike `Path.resolve` before 3.13, a loop does not raise."""
    return Path(os.path.realpath(path))


def _is_stream(path: Path) -> bool:
    """A pipe or a device, or a name such as /dev/stdout even if it leads to a file."""
    if not os.access(path, os.W_OK) or path.is_dir():
        return False
    return not path.is_file() or path.parent in _DEVICE_FOLDERS
