"""Korean particles, whose form depends on the last sound of the word before them.

A catalogue writes both forms after a placeholder, as in "{name}은(는)". Where the sound is unknown, both stay.
"""

import re

# After a consonant, and after a vowel.
_FORMS = {
    "은(는)": ("은", "는"),
    "이(가)": ("이", "가"),
    "을(를)": ("을", "를"),
    "과(와)": ("과", "와"),
    "(으)로": ("으로", "로"),
}
_PARTICLE = re.compile(f"^(”?)({'|'.join(map(re.escape, _FORMS))})")
_UNSPOKEN_END = re.compile(r"(\([^()]*\)|[”)\s])+$")
# A number that ends in 0 is read 영, 십, 백, 천 or 만, which all take the same particles.
_READ_AS = dict(zip("0123456789%", "영일이삼사오육칠팔구트", strict=True))
_FINALS, _RIEUL = 28, 8


def with_particle(before: str, literal: str) -> str:
    """Return a message's literal text, with the particle that opens it fitted to what stands before.

    >>> [word + with_particle(word, "은(는)") for word in ("비용", "보류", "3", "45%(40%~50%)", "USD")]
    ['비용은', '보류는', '3은', '45%(40%~50%)는', 'USD은(는)']
    >>> [word + with_particle(word, "”(으)로") for word in ("“등록", "“거절", "“조치")]
    ['“등록”으로', '“거절”로', '“조치”로']
    >>> [word + with_particle(word, "별 비용") for word in ("지역", "성별")]
    ['지역별 비용', '성별 비용']
    """
    if before.endswith("별"):  # "by sex" is 성별, not 성별별
        literal = literal.removeprefix("별")
    if not (found := _PARTICLE.match(literal)):
        return literal
    last = _UNSPOKEN_END.sub("", before).replace("%p", "%")[-1:]
    last = _READ_AS.get(last, last)
    if not "가" <= last <= "힣":
        return literal
    final = (ord(last) - ord("가")) % _FINALS
    like_a_vowel = final == 0 or (final == _RIEUL and found[2] == "(으)로")
    return found[1] + _FORMS[found[2]][like_a_vowel] + literal[found.end() :]
