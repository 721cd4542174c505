"""Write a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from bayests.data.paths import expanded


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, and move it into place only if the block succeeds.

    The temporary file has the suffix of `path`, for writers that choose a format by it. A symbolic
    link is followed, and an older file's permissions are kept. Any `OSError` about the temporary
    file is raised about `path`, which is the name that the user knows.
    """
    named = expanded(path)
    target = Path(os.path.realpath(named))
    if named.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if named.exists() and not os.access(named, os.W_OK):
        # Renaming asks only the folder's permission, and would replace a protected file.
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    if named.exists() and not named.is_file():
        # A pipe or a device must be written to, never replaced.
        with TemporaryDirectory() as folder:
            yield (whole := Path(folder, named.name))
            named.write_bytes(whole.read_bytes())
        return
    temporary = target.with_name(f".{secrets.token_hex(8)}{named.suffix}")
    try:
        temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            # Some file systems report a full disk only here.
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if error.errno is None or str(error.filename or temporary) != str(temporary):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        if os.path.lexists(temporary):
            temporary.unlink()
