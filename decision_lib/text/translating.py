"""A record's English sentences in another language."""

from decision_lib.core.language import ENGLISH, spoken
from decision_lib.core.said import Said, parts_of
from decision_lib.record import Record
from decision_lib.record.drift import Drift
from decision_lib.record.phrases import Phrase
from decision_lib.record.sentences import with_sentences
from decision_lib.text.drift import with_summaries
from decision_lib.text.words import Words


def with_phrases(record: Record) -> Record:
    """Keep what each sentence was made of. Call it last, on a record whose sentences still know that."""
    phrases = {}

    def keep(text: str) -> str:
        if isinstance(text, Said) and text:
            phrases[str(text)] = Phrase.of(text)
        return str(text)

    return with_sentences(record, keep).replace(phrases=phrases)


def translated(record: Record) -> Record:
    """Return the record in the language that is being written. A message that the catalogue lacks stays English."""
    if spoken() is ENGLISH:
        return record
    words = Words.of_record(record)

    def again(text: str) -> str:
        phrase = record.phrases.get(text)
        return _say(phrase, words) if phrase and _is_known(phrase) else text

    record, alarm = with_sentences(record, again), record.alarm
    if alarm and alarm.recent:
        alarm = alarm.replace(recent=alarm.recent.replace(drift=_reworded(alarm.recent.drift)))
    return record.replace(drift=record.drift and _reworded(record.drift), alarm=alarm)


def _reworded(drift: Drift) -> Drift:
    """A check holds its summary's values itself, and an alarm's checks join the record after its phrases are kept."""
    return with_summaries(drift.with_each(lambda check: check.replace(summary="")))


def _is_known(value: object) -> bool:
    if isinstance(value, Phrase):
        only_joins = len(parts_of(value.message)) == 1 and not parts_of(value.message)[0][0]
        return (only_joins or spoken().has(value.message)) and _is_known(tuple(value.values.values()))
    return not isinstance(value, tuple) or all(map(_is_known, value))


def _say(phrase: Phrase, words: Words) -> str:
    def stated(value: object) -> object:
        if isinstance(value, Phrase):
            return _say(value, words)
        return tuple(map(stated, value)) if isinstance(value, tuple) else value

    return words.fill(phrase.message, phrase.plural, {name: stated(value) for name, value in phrase.values.items()})
