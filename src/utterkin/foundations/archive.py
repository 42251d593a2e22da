"""A value as a zip of JSON and .npy files: versioned, checked on reading, and free of pickles."""

import hashlib
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from utterkin.foundations.errors import ModelFileError
from utterkin.foundations.files import replacing
from utterkin.foundations.saved import FIRST_MEMBER, saved_kind
from utterkin.foundations.values import from_plain, to_plain

Value = TypeVar("Value")

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 8 * 2**30
_MAX_JSON_BYTES = 2**28
_HEADER, _VALUES = "utterkin.json", FIRST_MEMBER


def write(path: str | os.PathLike[str], what: str, value: Any) -> None:
    """Save `value` atomically, as a file that holds a `what`."""
    with replacing(path) as file:
        write_to(file, what, value)


def read(path: str | os.PathLike[str], what: str, cls: type[Value]) -> Value:
    """The value that `write` saved, or a ModelFileError that names the file and its fault."""
    if saved_kind(path) == "an index":
        raise ModelFileError(f"{path} is an index, not a {what}. Use it with search.")
    try:
        with Path(path).open("rb") as file:
            return read_from(file, str(path), what, cls)
    except OSError as error:
        raise ModelFileError(f"Cannot open the {what} {path}: {error.strerror}.") from error


def write_to(file: BinaryIO, what: str, value: Any) -> None:
    """Equal values give equal bytes."""
    arrays: list[np.ndarray[Any, Any]] = []

    def refer(array: np.ndarray[Any, Any]) -> dict[str, int]:
        arrays.append(array)
        return {"$array": len(arrays) - 1}

    values = json.dumps(to_plain(value), default=refer, allow_nan=False).encode()
    if sum(array.nbytes for array in arrays) > MAX_UNPACKED_BYTES:
        raise ModelFileError(f"The {what} cannot be saved: it is over the limit of 8 GiB.")
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_VALUES), values)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, order="C"), allow_pickle=False)
        header = {"holds": what, "version": FORMAT_VERSION, "seal": _seal(archive)}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))


def read_from(file: BinaryIO, name: str, what: str, cls: type[Value]) -> Value:
    try:
        with zipfile.ZipFile(file) as archive:
            _check_header(archive, name, what)

            def resolve(table: dict[str, Any]) -> Any:
                return _array(archive, table["$array"]) if "$array" in table else table

            plain = json.loads(archive.read(_VALUES), object_hook=resolve)
        return from_plain(cls, plain, what)
    except (ModelFileError, MemoryError):
        raise
    except Exception as error:  # zipfile, json and NumPy share no narrower base
        raise ModelFileError(
            f"{name} is not an utterkin {what}, or is damaged. The {what} comes before any audio."
        ) from error


def _check_header(archive: zipfile.ZipFile, name: str, what: str) -> None:
    texts = archive.getinfo(_HEADER).file_size
    if texts > _MAX_JSON_BYTES or sum(m.file_size for m in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ModelFileError(f"{name} unpacks to more than the limit of 8 GiB.")
    header = json.loads(archive.read(_HEADER))
    if header["holds"] != what:
        raise ModelFileError(f"{name} holds an utterkin {header['holds']!s:.20}, not a {what}.")
    if header["version"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{name} has format version {header['version']}, from a newer utterkin; this one reads"
            f" up to version {FORMAT_VERSION}. Upgrade utterkin to open it."
        )
    if header["seal"] != _seal(archive) or archive.getinfo(_VALUES).file_size > _MAX_JSON_BYTES:
        raise ModelFileError(f"{name} is damaged: its contents changed after it was saved.")


def _seal(archive: zipfile.ZipFile) -> str:
    """A digest of the members' checksums, which zipfile verifies as it reads each."""
    members = sorted((m.filename, m.CRC) for m in archive.infolist() if m.filename != _HEADER)
    return hashlib.sha256(repr(members).encode()).hexdigest()


def _array(archive: zipfile.ZipFile, number: int) -> np.ndarray[Any, Any]:
    # Over the member's own bytes, so that a false shape cannot make us allocate.
    with archive.open(f"{number}.npy") as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        values = np.frombuffer(bytearray(member.read()), dtype)
    if len(values) != math.prod(shape):
        raise ValueError("the array's header does not describe its data")
    return values.reshape(shape)
