"""The report beside a model: a page for people, its figures as JSON, and a folder of what a paper needs."""

from leafwatch_train.report.cells import Estimate, PValue
from leafwatch_train.report.page import Report, Training

__all__ = ["Estimate", "PValue", "Report", "Training"]
