"""Makes the jobs that a configuration asks for."""

import time
from collections.abc import Iterator
from functools import partial

from leafwatch.base.job import Job
from leafwatch.node.hourly import HourJob
from leafwatch.node.intake import NodeIntake
from leafwatch.node.live_block import LiveBlock
from leafwatch.node.notices import NoticeJob, may_disturb
from leafwatch.node.photos import CameraJudge
from leafwatch.node.predictions import PredictionJob
from leafwatch.node.services import Services
from leafwatch.node.storage import StorageJob
from leafwatch.records.layout import NodeLayout
from leafwatch.sinks.sink import Sink, SinkContext, sink_names
from leafwatch.sources.cameras.source import CameraSource
from leafwatch.sources.sensor_kinds import sensor_sources
from leafwatch.sources.source import Intake, Source


def make_jobs(node: Services) -> list[Job]:
    """In the order of a round: what reads comes before what needs its readings, and the sinks come last."""
    config = node.config
    blocks = [LiveBlock(block, node) for block in config.all_blocks if block.sensors or block.site.diseases]
    open_hour = node.open_hour
    intake = NodeIntake(node, open_hour, blocks)
    node.journal.sinks = list(_sinks(node))
    hours = HourJob(node, open_hour, blocks) if blocks else None
    jobs: list[Job] = [
        *_weather_sources(node, intake),
        *([hours] if hours else []),
        *_cameras(node, intake),
        *(PredictionJob(each, block, node) for block in config.all_blocks for each in block.predicted),
        NoticeJob(node, hours),
        StorageJob(node),
        *node.journal.sinks,
    ]
    node.faults.keep_only([key for job in jobs for key in (*job.faults, f"{job.name}/software")])
    for sink in node.journal.sinks:
        node.status.listen(sink.show)
    return jobs


def _weather_sources(node: Services, intake: Intake) -> Iterator[Source]:
    """Each is imported only if it is used."""
    config = node.config
    yield from sensor_sources(config.sensors, intake, config.mqtt)
    latitude, longitude = config.node.latitude, config.node.longitude
    if config.weather_forecast and latitude is not None and longitude is not None:
        from leafwatch.sources.forecast.source import ForecastSource

        yield ForecastSource(config.weather_forecast, (latitude, longitude), config.zone, intake)


def _cameras(node: Services, intake: Intake) -> Iterator[Source]:
    config = node.config
    for camera in config.cameras:
        judge = CameraJudge(camera, node)
        yield CameraSource(camera, intake, judge, node.inference.child, config.zone, config.node.data_dir)


def _sinks(node: Services) -> Iterator[Sink]:
    """Each is imported only if it is used."""
    config = node.config
    network_due = time.monotonic() + config.node.network_wait_s
    context = SinkContext(
        NodeLayout(
            config.node.id,
            [block.layout for block in config.all_blocks],
            node.on_timer,
            bool(config.weather_forecast),
        ),
        node.store,
        node.timeline.now,
        node.faults.report,
        node.journal.send_test_alert,
        lambda: time.monotonic() < network_due,
        config.words,
        lambda notice: not (node.timeline.is_awaited or node.timeline.has_outlived(notice)),
        partial(may_disturb, node),
    )
    if config.mqtt:
        from leafwatch.sinks.mqtt.sink import MqttSink

        yield MqttSink(config.mqtt, context, is_only_sink=not config.all_sinks)
    for name, settings in zip(sink_names(config.all_sinks), config.all_sinks, strict=True):
        yield settings.sink(name, context)
