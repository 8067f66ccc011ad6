"""What the node's jobs and the page share."""

from leafwatch.agronomy.season import Season
from leafwatch.base.clock import Clock
from leafwatch.config.root import Config
from leafwatch.node.faults import FaultList
from leafwatch.node.inference import Inference
from leafwatch.node.journal import Journal, StatusBoard
from leafwatch.node.logbook import log_traits, take_up_settings
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.timeline import NodeTime
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.store import Store


class Services:
    def __init__(
        self,
        config: Config,
        store: Store,
        clock: Clock,
        on_timer: bool = False,
        previous: "Services | None" = None,
    ) -> None:
        node_id = config.node.id
        self.config = config
        self.store = store
        self.clock = clock
        self.on_timer = on_timer
        take_up_settings(config, store)
        self.timeline: NodeTime = previous.timeline if previous else NodeTime(clock, store, on_timer)
        if previous and previous.open_hour.fits(config.zone):
            self.open_hour: OpenHour = previous.open_hour
        else:
            self.open_hour = OpenHour(store, self.timeline, config.zone)
        log_traits(config, store, self.timeline.now())
        self.photos = PhotoArchive(config.node.data_dir, config.node.photo_quota_mb)
        self.inference = Inference(config)
        self.status = StatusBoard(config, store, self.timeline)
        self.seasons: dict[str | None, Season] = {}  # by block, as of its last assessment
        self.journal = Journal(config, store, self.photos, self.timeline, self.status)
        self.faults = FaultList(node_id, store, self.timeline, self.journal, self.status)
