"""From scored weeks to a model file and its report."""

from pathlib import Path

from leafwatch.inference.prediction.manifest import TableManifest
from leafwatch_train.learning.export import export
from leafwatch_train.learning.search import take
from leafwatch_train.report import Training
from leafwatch_train.severity.designs import SeverityModel
from leafwatch_train.severity.records import Records
from leafwatch_train.severity.report import describe
from leafwatch_train.severity.validation import Plan, Validation


def fit_severity(records: Records, plan: Plan, out: Path, credit: str = "") -> Training:
    validation = Validation(records, plan)
    heads = [verdict.head for verdict in validation.verdicts]
    trained = {}
    for verdict in validation.verdicts:
        design, rows = verdict.tuned.design, validation.rows(verdict.tuned.design)
        trained[verdict.head.name] = SeverityModel(
            design, verdict.tuned.candidate, take(validation.seen, rows), records.y[rows], plan.seed
        )
    report, figures = describe(validation, trained)
    used = {name for head in heads for name in head.inputs}
    manifest = TableManifest(
        task="severity",
        name=out.stem,
        method=heads[0].method,
        credit=credit,
        target=records.target,
        unit=records.unit,
        inputs=[each for each in records.inputs if each.name in used or each.role == "week"],
        heads=heads,
        beats_baseline=any(head.beats_baseline for head in heads),
        scope=records.scope,
        scores={
            "measured_on": "the search that made this file, repeated without the year that it was scored on",
            **figures["cross_year"]["model"]["pooled"],
            "heads": figures["heads"],
        },
    )
    export(out, manifest, trained, records.columns)
    return report.write(out, {"beats_baseline": manifest.beats_baseline, **figures})
