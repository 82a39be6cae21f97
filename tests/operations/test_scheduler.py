from datetime import UTC, datetime

from pm25core.pipeline.workspace import open_workspace
from pm25core.scheduler import Worker, build_scheduler
from tests.support.region import query, write_days


def test_the_daily_run_is_at_the_regions_local_time(workspace):
    trigger = build_scheduler(workspace).get_job("daily").trigger
    assert trigger.get_next_fire_time(None, datetime(2026, 1, 1, tzinfo=UTC)) == datetime(2026, 1, 1, 22, tzinfo=UTC)


def test_a_run_follows_start_up_and_each_change_of_the_inbox_once_it_is_still(workspace):
    worker, runs = Worker(workspace), []
    for arriving in ([], [], [0], [1], [], []):
        write_days(workspace / "inbox", arriving)
        worker.look_at_inbox()
        runs.append(query(workspace, "SELECT count(*) FROM runs")[0][0])
    assert runs == [1, 1, 1, 1, 2, 2]
    assert query(workspace, "SELECT count(*) FROM maps") == [(2,)]


def test_a_run_that_finds_the_workspace_busy_is_tried_again(workspace):
    worker = Worker(workspace)
    worker.look_at_inbox()
    with open_workspace(workspace):
        worker.run_now()
    worker.look_at_inbox()
    assert query(workspace, "SELECT count(*) FROM runs") == [(2,)]
