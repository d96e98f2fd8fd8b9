"""A digest of the library's own source, to tell when compiled code or stored runs are out of date."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent


@cache
def source_digest() -> str:
    """The SHA-256, in hex, of every Python file in the package and of the agents' settings and weights.

    It is the same on every machine: neither the install's place nor the kind of line end counts.
    """
    files = [*_PACKAGE.rglob("*.py"), *(_PACKAGE / "agents").rglob("*.json")]
    digest = hashlib.sha256()
    for name in sorted(file.relative_to(_PACKAGE).as_posix() for file in files):
        # Editors and notebooks leave hidden copies and lock files beside the real ones.
        if not any(part.startswith(".") for part in name.split("/")):
            content = (_PACKAGE / name).read_bytes().replace(b"\r\n", b"\n")
            digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()
