"""The on-disk cache: one directory for each entry, with memory-mapped arrays and a JSON manifest.

An entry is written to a temporary directory and renamed, and is verified whenever it is opened. The cache is only an
optimisation: when it cannot be read or written, results are computed without it. Eviction is least recently used.

Verification compares the contents with the digest in the manifest. A large entry that passes gets a *verification
token*, a hash of its manifest and of its file's `stat`, and is not hashed again while that token is valid. The file's
mtime is set to a date in the past, so that any write changes it, whatever the resolution of the timestamps. The token
includes the boot id, because a crash can lose writes.

Windows refuses to rename a directory or delete a file while the file is open or memory-mapped. So an entry is mapped
only after its rename, and is renamed before it is deleted: an entry that is in use then stays complete.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from lexshift.data import VERSION
from lexshift.data.base.cache_entry import CacheEntry, compute_digest, compute_layout, load_arrays, save_arrays
from lexshift.data.base.errors import InputError, UsageError, format_error
from lexshift.data.base.resources import format_size

CACHE_FORMAT_VERSION = 18
"""Increment this whenever a change alters what an entry would hold."""
DEFAULT_LIMIT_GB = 20
EVICTION_TARGET_RATIO = 0.9  # of the limit
ABANDONED_AFTER_SECONDS = 6 * 3600
MANIFEST_FILE_NAME = "entry.json"
ARRAYS_FILE_NAME = "arrays.bin"
TOKEN_SUFFIX = ".token"
MIN_TOKEN_FILE_BYTES = 1 << 20  # smaller files are as fast to hash again
VERIFIED_MTIME = 1_000_000_000
_match_entry_name = re.compile(r"(?P<kind>[a-z]+)-[0-9a-f]{32}-v\d+(?P<temporary>\.\w+\.part)?").fullmatch


@dataclass(frozen=True)
class CacheEntryInfo:
    """One row of the cache's listing."""

    directory: Path
    kind: str
    size_bytes: int
    last_used: float
    """In seconds since the epoch."""
    is_complete: bool

    @property
    def title(self) -> str:
        """The description that was given when the entry was stored."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            return str(json.loads((self.directory / MANIFEST_FILE_NAME).read_bytes())["title"])
        return "(unfinished)"


class Cache:
    """The current user's cache, configured by LEXSHIFT_CACHE_DIR and LEXSHIFT_CACHE_GB.

    An entry is identified by its `kind`, a word of lower-case letters, and by the `repr` of its `key`.
    """

    def __init__(self) -> None:
        root = Path(os.environ.get("LEXSHIFT_CACHE_DIR") or user_cache_path("lexshift")).expanduser()
        # Each user has a directory, since the root may be on a shared scratch disk.
        self.directory = root.absolute() / f"lexshift-{os.getuid() if hasattr(os, 'getuid') else 'user'}"
        limit_gb = os.environ.get("LEXSHIFT_CACHE_GB") or DEFAULT_LIMIT_GB
        try:
            self.limit_bytes = float(limit_gb) * 1e9
        except ValueError:
            raise UsageError(
                f"LEXSHIFT_CACHE_GB must be a number of gigabytes, such as 20; got {limit_gb!r}."
            ) from None
        self.warning = ""
        """Why some results were not cached, for the user."""
        self._total_put_bytes = 0
        self._bytes_until_eviction = 0.0

    def get_or_create(self, kind: str, key: object, title: str, build: Callable[[], CacheEntry]) -> CacheEntry:
        """Return the stored entry, or else call `build` and store its result."""
        return self.get(kind, key) or self.put(kind, key, title, build())

    def get(self, kind: str, key: object) -> CacheEntry | None:
        """Return the stored entry, or None if it is missing or corrupt."""
        directory = self.get_entry_path(kind, key)
        try:
            self._check_ownership()
            entry = _load_verified_entry(directory)
        except Exception:  # a corrupt manifest can raise many types of error, and each is a cache miss
            return None
        with suppress(OSError):
            os.utime(directory)
        return entry

    def put(self, kind: str, key: object, title: str, entry: CacheEntry) -> CacheEntry:
        """Store `entry`, and return it with memory-mapped arrays, so that its own can be freed.

        `title` describes the entry in the listing. A failure to store it only sets `warning`.
        """
        entry = CacheEntry({name: np.ascontiguousarray(array) for name, array in entry.arrays.items()}, entry.metadata)
        size_bytes = sum(array.nbytes for array in entry.arrays.values())
        self._total_put_bytes += size_bytes
        if self._total_put_bytes > self.limit_bytes:
            limit = format_size(self.limit_bytes)
            self.warning = f"Not all results stay cached, since LEXSHIFT_CACHE_GB allows {limit}."
        if size_bytes > self.limit_bytes:
            return entry
        layout = compute_layout(entry.arrays)
        manifest = {"arrays": layout, "metadata": entry.metadata, "digest": entry.digest}
        try:
            with self.write_entry(kind, key, title, manifest) as directory:
                save_arrays(directory / ARRAYS_FILE_NAME, entry.arrays, layout)
        except (OSError, ValueError) as error:
            self.warning = f"Results are not being cached. {format_error(error)}"
            return entry
        stored_entry = self.get(kind, key)  # another process may have stored different arrays under this key
        return entry.with_arrays(stored_entry.arrays) if stored_entry and stored_entry.digest == entry.digest else entry

    def get_entry_path(self, kind: str, key: object) -> Path:
        """Return the entry's directory, which need not exist."""
        return self.directory / f"{kind}-{compute_digest(VERSION, key)}-v{CACHE_FORMAT_VERSION}"

    @contextmanager
    def write_entry(self, kind: str, key: object, title: str, manifest: dict[str, Any]) -> Iterator[Path]:
        """Yield a temporary directory that becomes the entry if the block succeeds. The block must close its files."""
        entry_path = self.get_entry_path(kind, key)
        self._create_directory()
        temporary_path = Path(tempfile.mkdtemp(prefix=f"{entry_path.name}.", suffix=".part", dir=self.directory))
        try:
            yield temporary_path
            manifest_bytes = json.dumps({"title": title, **manifest}).encode()
            (temporary_path / MANIFEST_FILE_NAME).write_bytes(manifest_bytes)
            arrays_path = temporary_path / ARRAYS_FILE_NAME
            _save_token(arrays_path, _create_token(arrays_path, manifest_bytes))
            self._bytes_until_eviction -= _measure_directory(temporary_path)
            _remove_entry(entry_path)
            try:
                temporary_path.rename(entry_path)
            except OSError:
                if not entry_path.exists():  # otherwise the old entry is in use, or another process has stored one
                    raise
        finally:
            shutil.rmtree(temporary_path, ignore_errors=True)
        if self._bytes_until_eviction < 0:
            self._evict_entries(protected_path=entry_path)

    def get_free_disk_bytes(self) -> int:
        """Return the free space on the cache's disk, or 0 if the directory is not writable."""
        with suppress(OSError):
            self._create_directory()
            return shutil.disk_usage(self.directory).free if os.access(self.directory, os.W_OK) else 0
        return 0

    def require_disk_space(self, required_bytes: float, job: str) -> None:
        """Raise `InputError` unless `required_bytes` are free. `job` is the subject of the message."""
        if required_bytes > (free_bytes := self.get_free_disk_bytes()):
            raise InputError(
                f"{job} needs about {format_size(required_bytes)} of disk, and {self.directory.parent} has "
                f"{format_size(free_bytes)} free. Set LEXSHIFT_CACHE_DIR to a larger disk, or free up disk space: "
                "`lexshift cache clear` may help."
            )

    def list_entries(self) -> list[CacheEntryInfo]:
        """Return the entries, most recently used first. Files that lexshift did not write are ignored."""
        entries = []
        for path in self.directory.glob("*"):
            if (match := _match_entry_name(path.name)) and not path.is_symlink():
                with suppress(OSError):
                    last_used, size_bytes = path.stat().st_mtime, _measure_directory(path)
                    entries.append(CacheEntryInfo(path, match["kind"], size_bytes, last_used, not match["temporary"]))
        return sorted(entries, key=lambda entry: -entry.last_used)

    def clear(self) -> list[CacheEntryInfo]:
        """Delete every entry, and return their listing. Raise `InputError` if any cannot be deleted."""
        entries = self.list_entries()
        removed_entries = [entry for entry in entries if _remove_entry(entry.directory)]
        if len(removed_entries) < len(entries):
            raise InputError(
                f"Removed {len(removed_entries):,} of {len(entries):,} entries from {self.directory}. The rest are in "
                "use or read-only. Close other lexshift processes, and run the command again."
            )
        return removed_entries

    def _evict_entries(self, protected_path: Path) -> None:
        """Evict to below the limit, so that the next writes need not list the directory again."""
        entries = self.list_entries()
        total_bytes = sum(entry.size_bytes for entry in entries)
        target_bytes = self.limit_bytes * (EVICTION_TARGET_RATIO if total_bytes > self.limit_bytes else 1)
        for entry in reversed(entries):
            is_abandoned = time.time() - entry.last_used > ABANDONED_AFTER_SECONDS
            is_evictable = total_bytes > target_bytes if entry.is_complete else is_abandoned
            if is_evictable and entry.directory != protected_path and _remove_entry(entry.directory):
                total_bytes -= entry.size_bytes
        # Capped, because other processes may be writing too.
        self._bytes_until_eviction = min(self.limit_bytes - total_bytes, self.limit_bytes * (1 - EVICTION_TARGET_RATIO))

    def _create_directory(self) -> None:
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._check_ownership()

    def _check_ownership(self) -> None:
        if hasattr(os, "getuid") and self.directory.lstat().st_uid != os.getuid():
            raise PermissionError(0, "it belongs to another user", str(self.directory))


def _remove_entry(directory: Path) -> bool:
    """Delete the entry in `directory`, or leave it complete if it cannot be renamed. Return whether it is gone."""
    entry_name = directory.name.partition(".")[0]
    temporary_path = directory.with_name(f"{entry_name}.{os.urandom(8).hex()}.part")
    try:
        directory.rename(temporary_path)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    shutil.rmtree(temporary_path, ignore_errors=True)
    return not temporary_path.exists()


def _measure_directory(directory: Path) -> int:
    """Return the total size of the files in `directory`, in bytes."""
    with os.scandir(directory) as files:
        return sum(file.stat().st_size for file in files)


def _load_verified_entry(directory: Path) -> CacheEntry | None:
    """Return the entry in `directory`, or None if its contents do not match its digest."""
    manifest_bytes = (directory / MANIFEST_FILE_NAME).read_bytes()
    manifest = json.loads(manifest_bytes)
    arrays_path = directory / ARRAYS_FILE_NAME
    is_verified = _has_valid_token(arrays_path, manifest_bytes)
    token = None if is_verified else _create_token(arrays_path, manifest_bytes)
    entry = CacheEntry(load_arrays(arrays_path, manifest["arrays"]), manifest["metadata"])
    if is_verified:
        return entry.with_digest(manifest["digest"])
    if entry.digest != manifest["digest"]:
        return None
    _save_token(arrays_path, token)
    return entry


def _has_valid_token(arrays_path: Path, manifest_bytes: bytes) -> bool:
    with suppress(OSError):
        return arrays_path.with_suffix(TOKEN_SUFFIX).read_bytes() == _compute_stat_signature(
            arrays_path, manifest_bytes
        )
    return False


def _create_token(arrays_path: Path, manifest_bytes: bytes) -> bytes | None:
    """Return a verification token, or None if the file gets none. Create it before hashing, and save it after."""
    with suppress(OSError):
        if (stat := arrays_path.stat()).st_size >= MIN_TOKEN_FILE_BYTES and sys.platform != "win32":
            if stat.st_mtime != VERIFIED_MTIME:
                os.utime(arrays_path, (stat.st_atime, VERIFIED_MTIME))
            return _compute_stat_signature(arrays_path, manifest_bytes)
    return None


def _save_token(arrays_path: Path, token: bytes | None) -> None:
    if token:
        with suppress(OSError):
            arrays_path.with_suffix(TOKEN_SUFFIX).write_bytes(token)


def _compute_stat_signature(arrays_path: Path, manifest_bytes: bytes) -> bytes:
    stat = arrays_path.stat()
    file_identity = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return compute_digest(manifest_bytes, *file_identity, _get_boot_id()).encode()


@cache
def _get_boot_id() -> str:
    if sys.platform == "linux":
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    import psutil

    return str(psutil.boot_time())
