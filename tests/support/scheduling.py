"""APScheduler without its threads, so that a test can move the clock and then let the due jobs run."""

from datetime import UTC

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.base import BaseScheduler

from pm25core.scheduler.worker import HOURLY, JOB_DEFAULTS, Worker


class _Queue(DebugExecutor):
    """Like a pool of one thread, it runs jobs in turn, after the scheduler has handed them over."""

    def __init__(self):
        super().__init__()
        self.waiting = []

    def _do_submit_job(self, job, run_times):
        self.waiting.append(job)

    def run_waiting(self):
        while self.waiting:
            job = self.waiting.pop(0)
            job.func(*job.args)
            self._run_job_success(job.id, [])


class SteppedWorker(BaseScheduler):
    def __init__(self, folder, run):
        self._queue = _Queue()
        self._hourly = _Queue()
        super().__init__(
            executors={"default": self._queue, HOURLY: self._hourly}, job_defaults=JOB_DEFAULTS, timezone=UTC
        )
        self.worker = Worker(folder, self, run)
        self.start()

    def look(self):
        self._process_jobs()
        self._queue.run_waiting()
        self._hourly.run_waiting()

    def wakeup(self):
        pass

    def shutdown(self, wait=True):
        super().shutdown(wait)
