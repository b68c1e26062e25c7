"""What a failed read means to the user: a fault that may pass, or one to mend. Neither shows a credential."""

from collections.abc import Iterator
from contextlib import contextmanager

from decision_lib.core.credentials import without_secrets_of
from decision_lib.core.errors import InputError, TransientReadError
from decision_lib.core.extras import how_to_install

_EXTRAS = {"s3fs": "s3", "psycopg": "postgres"}
# By name, because these come from libraries that may not be installed: botocore, aiohttp.
_PASSING_FAULTS = {
    "ConnectionError",
    "TimeoutError",
    "gaierror",
    "HTTPClientError",
    "ClientConnectionError",
    "ClientPayloadError",
}
_BUSY = (408, 429, 500, 502, 503, 504)
AS_A_QUERY = (
    "Export its rows as CSV or Parquet. Or, in a spec, give the source a `query`, and as its `connection` the name of "
    "an environment variable that holds the database's URL."
)


def safe_message(error: BaseException, url: str) -> str:
    """Return the first line of an error, without any part of the URL that may be secret."""
    text = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return "".join(filter(str.isprintable, without_secrets_of(url, text)))[:300].rstrip(".")


def missing_package(place: str, error: ImportError) -> InputError:
    causes = [cause.name for cause in _chain(error) if isinstance(cause, ImportError) and cause.name]
    package = causes[-1].partition(".")[0] if causes else None
    if package is None:
        return InputError(f"{place}: reading this needs a package that is not installed ({safe_message(error, '')}).")
    mend = how_to_install(_EXTRAS[package]) if package in _EXTRAS else f"Run `pip install '{package}'`."
    return InputError(f"{place}: reading this needs {package}, which is not installed.\n{mend}")


@contextmanager
def reading_from(name: str, location: str) -> Iterator[None]:
    """Report a failure under a file's name. The cause is left off, because its text may hold a credential."""
    try:
        yield
    except (InputError, TransientReadError, MemoryError):
        raise
    except ImportError as error:
        raise missing_package(name, error) from None
    except Exception as error:  # every file system and decompressor has its own kinds
        raise _meaning(error, name, location) from None


def _meaning(error: Exception, name: str, location: str) -> Exception:
    if passing := next(filter(_may_pass, _chain(error)), None):
        return TransientReadError(f"{name}: could not be reached ({safe_message(passing, location)}).")
    status = next((cause.status for cause in _chain(error) if hasattr(cause, "status")), None)
    if isinstance(error, PermissionError) or status in (401, 403):
        return InputError(f"{name}: permission to read it was refused.\nCheck the access rights or the credentials.")
    if isinstance(error, FileNotFoundError):
        return InputError(f"{name}: no such file.\nCheck the source's `path`.")
    if isinstance(error, UnicodeError):
        return wrong_encoding(name)
    return InputError(
        f"{name}: cannot be read ({safe_message(error, location)}).\n"
        "If the file is truncated or damaged, export or copy it again."
    )


def changed(name: str) -> InputError:
    return InputError(f"{name} changed while it was being read.\nRun again once it is complete.")


def wrong_encoding(name: str) -> InputError:
    return InputError(
        f"{name}: this is not text in UTF-8, or in the `encoding` that the source sets.\n"
        "Save it as UTF-8, or set the source's `encoding`: often `cp1252` or `utf-16` for a file from Windows, "
        "and `cp949` for one in Korean."
    )


def _may_pass(error: BaseException) -> bool:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if any("SSL" in kind for kind in kinds):
        return False
    response = getattr(error, "response", None)
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode") if isinstance(response, dict) else None
    return bool(kinds & _PASSING_FAULTS) or getattr(error, "status", status) in _BUSY


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
