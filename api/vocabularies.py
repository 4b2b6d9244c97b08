"""An archive's loaded vocabularies, as Python sees them."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from radsift.classifiers.errors import InputError, RadsiftError
from radsift.search.concepts import vocabularies
from radsift.search.concepts.vocabularies import Vocabulary
from radsift.search.store import Store


@dataclass(frozen=True)
class Vocabularies:
    store: Store

    def load(self, path: str | PathLike[str], name: str | None = None) -> Vocabulary:
        """From the next search on, in every server. It replaces any with the same name."""
        from radsift.indexer.vocabularies.files import read_vocabulary

        file = Path(path).expanduser()
        chosen = (name or re.sub(r"(?i)(\.\w+)?(\.gz)?$", "", file.name)).strip()
        if not chosen or len(chosen) > 100 or not chosen.isprintable():
            raise RadsiftError("A vocabulary's name must be 1 to 100 printable characters.")
        try:
            terms = read_vocabulary(file)
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise RadsiftError(f"{file} cannot be loaded: {cause}.") from None
        return vocabularies.add_vocabulary(self.store, chosen, terms)

    def remove(self, name: str) -> None:
        vocabularies.remove_vocabulary(self.store, name)

    def list(self) -> list[Vocabulary]:
        return vocabularies.list_vocabularies(self.store)
