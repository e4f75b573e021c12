"""Where a model came from: enough to load it again, here or on another machine."""

from __future__ import annotations

import os
from typing import Any

from . import _native
from ._errors import FileError


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_size, facts.st_mtime_ns


def _saved_model(folder: str) -> dict[str, str]:
    paths = [os.path.join(folder, name) for name in ("saved_model.pb", "saved_model.pbtxt")]
    for part in ("variables", "assets"):
        paths += [os.path.join(at, name) for at, _, names in os.walk(os.path.join(folder, part)) for name in names]
    return {"model/" + os.path.relpath(path, folder).replace(os.sep, "/"): path for path in paths}


def _weights(prefix: str) -> dict[str, str]:
    """One file, or those of a checkpoint."""
    folder, stem = os.path.split(prefix)
    if os.path.isfile(prefix):
        return {"weights": prefix}
    names = [name for name in os.listdir(folder) if name == f"{stem}.index" or name.startswith(f"{stem}.data-")]
    return {"weights" + name[len(stem) :]: os.path.join(folder, name) for name in names}


def _check(path: str) -> bytes:
    if "\0" in path:
        raise FileError(f"{path!r} has a null character")
    return os.fsencode(path)


class Contents:
    """A model's files in memory, under names of our own: "model" or "model/...", and "weights..."."""

    def __init__(self, files: dict[str, bytes], tags: str) -> None:
        self.files = files
        self.tags = tags

    def load(self) -> _native.Model:
        if list(self.files) == ["model"]:
            return _native.Model(self.files["model"], False, b"", b"")
        import tempfile

        with tempfile.TemporaryDirectory(prefix="tensorling-") as folder:
            for name, contents in self.files.items():
                path = os.path.join(folder, name)
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(contents)
            has_weights = any(name.startswith("weights") for name in self.files)
            weights = os.path.join(folder, "weights") if has_weights else ""
            return _native.Model(_check(os.path.join(folder, "model")), True, _check(weights), self.tags.encode())


class Paths:
    """A model's files on disk. It pickles as their Contents."""

    def __init__(self, path: str, weights: str, tags: str) -> None:
        self._path, self._weights, self._tags = path, weights, tags
        self._files: dict[str, tuple[str, tuple[int, int]]] | None = None

    def load(self) -> _native.Model:
        if self._files is not None:
            return self._read().load()
        model = _native.Model(_check(self._path), True, _check(self._weights), self._tags.encode())
        self._files = {name: (path, stamp) for name, path in self._list(model).items() if (stamp := _stamp(path))}
        return model

    def _list(self, model: _native.Model) -> dict[str, str]:
        path = os.path.abspath(self._path)
        if os.path.isdir(path):
            return _saved_model(path)
        weights = self._weights and os.path.abspath(self._weights)
        if model.format() == "TensorFlow" and not weights:
            stem, ending = os.path.splitext(path)
            if os.path.basename(path).startswith("saved_model.pb") and model.signatures():
                return _saved_model(os.path.dirname(path))
            if ending == ".meta" and os.path.exists(stem + ".index"):
                weights = stem
        return {"model": path} | (_weights(weights) if weights else {})

    def _read(self) -> Contents:
        files = {}
        for name, (path, stamp) in (self._files or {}).items():
            if _stamp(path) != stamp:
                raise FileError(f"{path} has changed or gone since it was loaded, and a copy of the model needs it")
            with open(path, "rb") as file:
                files[name] = file.read()
        return Contents(files, self._tags)

    def __reduce__(self) -> tuple[Any, ...]:
        return Contents, (self._read().files, self._tags)
