"""The largest sizes that xcsmix accepts. Past them it refuses before it allocates."""

FIRST_FEATURES = 32  # that are read by the parts which cost much for each
MAX_FEATURES = 2_000
MAX_OUTPUTS = 1_000  # also the most classes
MAX_CATEGORIES = 4096  # of a feature; later ones are taken as unknown
MAX_RULES = 1_000_000
MAX_MODEL_BYTES = 8 * 2**30
MAX_MAGNITUDE = 1e150  # its square, summed over a long stream, still fits a float64
