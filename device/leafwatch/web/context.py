"""What every view works with."""

from flask import current_app

from leafwatch.node.node import Node
from leafwatch.web.access import Access
from leafwatch.web.corrections import Corrections
from leafwatch.web.errands import Errands
from leafwatch.web.manifests import Manifests
from leafwatch.web.pictures import Pictures
from leafwatch.web.seasons import Seasons
from leafwatch.web.settings import WebSettings


class Context:
    def __init__(self, node: Node, settings: WebSettings) -> None:
        self.node = node
        self.settings = settings
        self.access = Access(settings, node.store)
        self.errands = Errands()
        self.manifests = Manifests(node, self.errands)
        self.pictures = Pictures(node.inference, self.errands)
        self.seasons = Seasons(node)
        self.corrections = Corrections(node.reporter)

    def close(self) -> None:
        self.seasons.close()
        self.errands.close()


def context() -> Context:
    current: Context = current_app.extensions["leafwatch"]
    return current
