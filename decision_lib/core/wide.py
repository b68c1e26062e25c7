"""How much a policy keeps of each feature, where there are very many."""

WIDE = 500  # numeric features


def thinned(usual: int, features: int) -> int:
    """Return how many numbers to keep of each feature, so that their total stops growing at `WIDE` features.

    >>> [thinned(512, features) for features in (8, 500, 1000, 2000)]
    [512, 512, 256, 128]
    """
    return usual * WIDE // max(features, WIDE)
