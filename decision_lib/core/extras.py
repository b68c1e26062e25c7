"""How to install an optional part. The package is on no index, so its bare name would not fetch it."""


def how_to_install(extra: str) -> str:
    """Return the sentence that ends a message about a missing extra.

    >>> print(how_to_install("s3"))
    Run `pip install '.[s3]'` in a clone of decision-audit, or `pip install 'decision-audit[s3] @ git+URL'`.
    """
    return (
        f"Run `pip install '.[{extra}]'` in a clone of decision-audit, "
        f"or `pip install 'decision-audit[{extra}] @ git+URL'`."
    )
