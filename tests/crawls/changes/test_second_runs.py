import os

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from crawls.changes import applying, record_changes
from tests.support.second_runs import SecondRuns


def test_no_order_of_events_loses_a_page_a_record_or_history_or_widens_access(db, monkeypatch):
    """`bench/run second_runs` runs it for longer, and with other seeds."""
    # So that a stop can fall between two changes of so small a site.
    monkeypatch.setattr(applying, "_PAGES_AT_ONCE", 1)
    monkeypatch.setattr(record_changes, "_AT_ONCE", 1)
    how = settings(
        max_examples=int(os.environ.get("TEST_SEQUENCES", 8)),
        stateful_step_count=25,
        derandomize=False,
        # Threads make a sequence a little different each time, which shrinking cannot cope with.
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(int(os.environ.get("TEST_SEED", 0)))(SecondRuns), settings=how)
