import threading

from leafwatch.base.clock import SystemTimer
from leafwatch.base.job import Job
from leafwatch.node.worker import Worker


class Held(Job):
    name = "held"

    def __init__(self):
        self.has_begun, self.may_end = threading.Event(), threading.Event()

    def step(self):
        self.has_begun.set()
        self.may_end.wait()
        return 60


def test_nobody_waits_for_a_step_that_a_stopped_worker_will_never_take(site):
    site.configure('[[crops]]\nname = "apple"')
    with site.running() as node:
        worker = Worker(job := Held(), SystemTimer(), node.faults)
        worker.start()
        assert job.has_begun.wait(30)
        asked_before = worker.step_now()
        worker.stop()
        job.may_end.set()
        worker.join(30)
        assert asked_before.is_set() and worker.step_now().is_set()
