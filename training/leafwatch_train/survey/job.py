"""From a survey table to a model file and its report."""

from pathlib import Path

from leafwatch.inference.prediction.manifest import Head, TableManifest
from leafwatch.inference.prediction.tensors import as_model_sees
from leafwatch_train.learning.export import export
from leafwatch_train.learning.search import Trained
from leafwatch_train.report import Training
from leafwatch_train.survey.report import describe, summary
from leafwatch_train.survey.selection import Sites
from leafwatch_train.survey.sites import Survey
from leafwatch_train.survey.validation import Plan, validate


def fit_survey(survey: Survey, plan: Plan, out: Path, credit: str = "") -> Training:
    seen = as_model_sees(survey.inputs, survey.columns)
    validations = [validate(Sites(seen, each.y, survey.groups), plan, each.title) for each in survey.outcomes]
    results = list(zip(survey.outcomes, validations, strict=True))

    heads, trained = [], {}
    for index, (outcome, validation) in enumerate(results):
        members = validation.choice.members(plan.method)
        head = Head(
            name=f"probability_{index}",
            title=outcome.title,
            method="+".join(members),
            inputs=validation.choice.inputs,
            beats_baseline=validation.beats_baseline,
            above=outcome.above,
        )
        heads.append(head)
        selected = {name: seen[name] for name in head.inputs}
        trained[head.name] = Trained.fit(
            [validation.choice.tuned[name] for name in members], selected, outcome.y, plan.seed
        )

    manifest = TableManifest(
        task="survey",
        name=out.stem,
        method=heads[0].method,
        credit=credit,
        target=survey.target,
        unit=survey.unit,
        inputs=[each for each in survey.inputs if any(each.name in head.inputs for head in heads)],
        heads=heads,
        beats_baseline=any(head.beats_baseline for head in heads),
        scores={
            "measured_on": "the search that made this file, repeated without the rows that it was scored on",
            "outcomes": [summary(*result) for result in results],
        },
    )
    report, figures = describe(survey, validations, list(trained.values()))
    export(out, manifest, trained, survey.columns)
    return report.write(out, {"beats_baseline": manifest.beats_baseline, **figures})
