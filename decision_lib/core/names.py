"""A model's name, which also names folders, files and Prefect's artifacts."""

import re
import unicodedata
from hashlib import sha256

MOST_LETTERS = 80
MOST_BYTES = 200  # A file's name has 255, and NAME-RUN_ID.html needs 29 of them.

# Letters and marks that show nothing (Unicode's default ignorables): Hangul fillers, variation selectors and the like.
_INVISIBLE = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_NAME = re.compile(r"(LM*|9)(LM*|9|-)*")  # in the signs of `_kind`


def composed(name: str) -> str:
    """Return the one spelling of a name. macOS may hand over 한 as its three letters, and é as e and an accent."""
    return unicodedata.normalize("NFC", name)


def is_name(text: str) -> bool:
    """Return whether composed text can name a model.

    >>> [is_name(text) for text in ("pump-faults", "고객_이탈", "हिन्दी", "../up", "two words", "-h")]
    [True, True, True, False, False, False]
    """
    return len(text) <= MOST_LETTERS and bool(_NAME.fullmatch(_kinds(text))) and len(text.encode()) <= MOST_BYTES


def name_from(text: str) -> str:
    """Return the words of any text as a name, or nothing if it has none. Latin letters lose their accents.

    >>> name_from("Prüfung #1"), name_from("고객 이탈_예측 (3월)"), name_from("★")
    ('prufung-1', '고객-이탈-예측-3월', '')
    """
    text = composed(re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text).lower()))
    name = "-".join(text[word.start() : word.end()] for word in re.finditer(r"(LM*|9)+", _kinds(text)))
    return name[:MOST_LETTERS].encode()[:MOST_BYTES].decode(errors="ignore")


def as_key(name: str) -> str:
    """Return a name in a-z, 0-9 and -, which are all that a key of Prefect's may have.

    A name with other letters becomes its hash. No name starts with a dash, so none in ASCII has such a key.

    >>> as_key("Pumps_2"), as_key("고객-이탈")
    ('pumps-2', '-472014288ad0fdb5e88c454306d4552f')
    """
    return name.lower().replace("_", "-") if name.isascii() else "-" + sha256(name.encode()).hexdigest()[:32]


def _kinds(text: str) -> str:
    return "".join(map(_kind, text))


def _kind(character: str) -> str:
    """Return L for a letter, M for a mark that joins one, 9 for a digit, - for - and _, and ? for the rest."""
    if _INVISIBLE.match(character):
        return "?"
    if character.isalpha():
        return "L"
    return "-" if character in "-_" else {"Mn": "M", "Mc": "M", "Nd": "9"}.get(unicodedata.category(character), "?")
