"""What every view works with."""

from datetime import datetime

from flask import current_app

from leafwatch.config.web import WebSettings
from leafwatch.node.node import Node
from leafwatch.web.access import Access
from leafwatch.web.labels import Labels
from leafwatch.web.manifests import Manifests
from leafwatch.web.model_calls import ModelCalls
from leafwatch.web.pictures import Pictures
from leafwatch.web.scans import Scan


class Context:
    def __init__(self, node: Node, settings: WebSettings, scan: Scan | None = None) -> None:
        self.node = node
        self.settings = settings
        self.scan = scan
        self.words = node.config.words
        self.access = Access(settings, node.config.node.data_dir)
        self.model_calls = ModelCalls()
        self.manifests = Manifests(node, self.model_calls)
        self.pictures = Pictures(node.inference, self.model_calls)
        self.labels = Labels(node.photos, self.pictures.cut_out)
        self.labels.sort_by_model(
            lambda: {
                each.fields["kept_as"]: each.fields["model"] for each in node.store.records("correction")
            }
        )

    def time(self) -> tuple[datetime, bool]:
        """With whether anything has set the clock."""
        return self.node.timeline.now(), self.node.timeline.is_trusted

    def close(self) -> None:
        self.model_calls.close()


def context() -> Context:
    current: Context = current_app.extensions["leafwatch"]
    return current
