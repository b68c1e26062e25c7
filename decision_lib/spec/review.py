"""When a model is reviewed, and who hears of it."""

import re
from typing import Annotated, Any, Literal, Self, TypeAlias
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, field_validator, model_validator

from decision_lib.core.value import Keys
from decision_lib.spec.cron import check_schedule
from decision_lib.spec.fields import Text, Texts, as_list, one_of

Reason: TypeAlias = Literal["every_run", "change", "failed_gate", "broken_run", "alarm"]


class Notify(Keys):
    """One way to tell people of a run."""

    email: Texts | None = None
    """Addresses that get the report attached. The mail server is set by environment variables."""
    block: Text | None = None
    """A Prefect notification block, as TYPE/NAME: `slack-webhook/audits`."""
    when: Annotated[tuple[Reason, ...], BeforeValidator(as_list), Field(min_length=1)] = ("every_run",)
    """Any one of these is enough."""

    @model_validator(mode="before")
    @classmethod
    def _named_channel(cls, value: Any) -> Any:
        if isinstance(value, str):  # It is not repeated: it may be a webhook's secret URL.
            raise ValueError("name the channel with `email` or `block`, as in {email: a@example.org}")
        return value

    @model_validator(mode="after")
    def _one_channel(self) -> Self:
        if one_of(self, "email", "block") == "email" and not self.email:
            raise ValueError("`email` needs at least one address")
        for address in self.email or ():
            if not re.fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", address):
                raise ValueError(f"{address!r} is not one e-mail address; write several as [a@…, b@…]")
        if self.block is not None and not re.fullmatch(r"[a-z0-9-]+/[a-z0-9-]+", self.block):
            raise ValueError("name a block as TYPE/NAME, such as slack-webhook/audits; `prefect block ls` lists them")
        return self


class Watch(Keys):
    last: Text | None = None
    """The rows that each look compares, such as `3 days`. By default, the test window's `last`."""


class Review(Keys):
    schedule: Text = "0 6 * * 1"
    """A cron expression."""
    timezone: Text = "UTC"
    publish: Annotated[Text, Field(min_length=1)] | None = None
    """A folder or fsspec URL that receives the report, the record and the index."""
    notify: Annotated[tuple[Notify, ...], BeforeValidator(as_list)] = ()
    """Who is told of a run, and when."""
    base_url: Text | None = None
    """Where a browser finds the index. Notices link to reports under it."""
    watch: Watch = Watch()

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%/+-]*)?", url):
            raise ValueError("give a plain address such as https://audits.example.org, with no password and no query")
        return url

    @field_validator("schedule")
    @classmethod
    def _cron(cls, schedule: str) -> str:
        check_schedule(schedule)
        return schedule

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a time zone; write one such as Europe/Berlin or UTC") from None
        return name

    @field_validator("publish")
    @classmethod
    def _no_credential(cls, url: str | None) -> str | None:
        if url and re.search(r"://([^/]*:[^@]*@|.*\?)", url):
            raise ValueError(
                "the spec is stored with each run, so this URL may hold no password and no query; "
                "give credentials in the environment"
            )
        return url
