import gc

from hypothesis import HealthCheck, settings

# No deadline, because the first example may compile.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_collection_finish():
    """The libraries' million objects live on, and the collector would keep going over them."""
    gc.freeze()
