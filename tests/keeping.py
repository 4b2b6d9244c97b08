"""For tests of erasing, backups and damage."""

import itertools

from radsift.search.generations import live


class Killed(BaseException):
    pass


class Dying:
    """Stands for a store, a generation or the images, and dies before one of their calls."""

    def __init__(self, real, step, calls=None):
        self._real, self._step, self._calls = real, step, calls or itertools.count()

    def beside(self, other):
        return Dying(other, self._step, self._calls)

    def generation(self, number):
        return self.beside(self._real.generation(number))

    def __getattr__(self, name):
        found = getattr(self._real, name)
        is_reading = name in ("notes", "entries", "match", "get", "refresh")
        if callable(found) and not is_reading and next(self._calls) == self._step:
            raise Killed
        return found


def dies(archive, step, action):
    """Whether `action` got as far as that step."""
    store, images = archive.store, archive.images
    archive.store = Dying(store, step)
    archive.images = archive.store.beside(images)
    try:
        action()
    except Killed:
        return True
    finally:
        archive.store, archive.images = store, images
    return False


def traces(folder, *needles):
    """Each file that has one of them in its name or its bytes, in any letter case."""
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return [
        (str(path.relative_to(folder)), needle)
        for path, data in files.items()
        for needle in needles
        if needle.lower().encode() in path.name.encode() + data.lower()
    ]


def everything(archive):
    entries = [entry for batch in live(archive.store).scan() for entry in batch]
    images = [archive.images.get(r.image.sha256) for r in archive.export() if r.image]
    return entries, images, archive.failures(), archive.models.in_use(), archive.collections.all()


def flip(file, at=None):
    data = bytearray(file.read_bytes())
    data[len(data) // 2 if at is None else at] ^= 1
    file.write_bytes(data)
