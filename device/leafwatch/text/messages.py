"""Words a block's assessment as the messages that subscribers get."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from leafwatch.records.alert import Risk
from leafwatch.records.assessment import Assessment
from leafwatch.records.messages import AdviceMessage, GrowthMessage, OutlookMessage, PlanMessage, RiskMessage
from leafwatch.records.plan import Conclusion
from leafwatch.text.wording import Wording

Named = tuple[tuple[str, ...], BaseModel]
"""A message, with its kind and what else its topic names."""


def risk_message(risk: Risk, words: Wording) -> RiskMessage:
    return RiskMessage(**dict(risk), reason=words.say(risk.reasons))


def assessment_messages(assessment: Assessment, words: Wording, now: datetime) -> Iterator[Named]:
    def worded(facts: Conclusion) -> dict[str, object]:
        said = {
            "headline": words.say(facts.summary, facts.time),
            "reason": words.say(facts.reasons, facts.time),
        }
        return {**dict(facts), **said}

    plan, outlook = assessment.plan, assessment.outlook
    if plan is None:
        return
    yield ("plan",), PlanMessage.model_validate(worded(plan))
    for name, risk in assessment.risks.items():
        yield ("risk", name), risk_message(risk, words)
    questions = {crop: each.question and words.say(each.question) for crop, each in assessment.growth.items()}
    for name, advice in assessment.advice.items():
        question = next(filter(None, map(questions.get, advice.crops)), None)
        own = {"title": words.title(advice.title), "question": question}
        yield ("advice", name), AdviceMessage.model_validate(worded(advice) | own)
    for crop, growth in assessment.growth.items():
        message = GrowthMessage(
            time=now,
            block=plan.block,
            crop=crop,
            stage=growth.stage,
            name=words.term(growth.name),
            source=growth.source,
            description=words.say(growth.description),
            question=questions[crop],
        )
        yield ("growth", crop), message
    if outlook:
        yield ("outlook",), OutlookMessage(**dict(outlook), summary=words.say(outlook.reasons, outlook.time))
