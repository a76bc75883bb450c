import os
import signal
import threading

import pytest

from tests.streams import wave
from xcsmix import XCSFRegressor

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform does not fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def outcome_in_a_child(action):
    if pid := os.fork():
        return {0: "works", 1: "raises"}.get(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    status = 2
    try:
        signal.alarm(20)
        action()
        status = 0
    except RuntimeError as error:
        status = 1 if "forked" in str(error) else 2
    finally:
        os._exit(status)


def test_a_fork_while_another_thread_learns_raises_for_that_model_alone():
    (X, y), busy, idle = wave(100), XCSFRegressor(seed=1), XCSFRegressor(seed=1)
    idle.learn_many(X, y)
    turns = threading.Barrier(2)

    def pause(model, rows):
        turns.wait()
        turns.wait()

    thread = threading.Thread(target=busy.learn_many, args=(X, y), kwargs={"callback": pause})
    thread.start()
    turns.wait()
    outcomes = [outcome_in_a_child(lambda m=model: m.predict(X)) for model in (busy, idle)]
    turns.wait()
    thread.join()
    assert outcomes == ["raises", "works"]
    assert outcome_in_a_child(lambda: busy.learn_many(X, y)) == "works"
