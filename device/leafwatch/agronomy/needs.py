"""Whether one disease needs a spray, and by when. The plan then puts the diseases' needs into one pass.

Protect first: before an expected infection, at a model's interval, at a growth stage, or after a find.
Without a forecast, keep cover through the key stages, and otherwise while the weather goes on infecting. Cure
only a missed infection that is moderate or severe.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta, timezone
from itertools import takewhile
from typing import Literal

from leafwatch.agronomy.cover import Protection, spray_name
from leafwatch.agronomy.product_book import limits_broken, may_enter_from
from leafwatch.agronomy.products import LONGEST_CURE_H, works_against
from leafwatch.agronomy.programmes import Crop, concern_of, programme_of
from leafwatch.agronomy.spray_windows import SPRAYING_HOURS, SprayWindows, Window
from leafwatch.agronomy.tracker import SPRAY_DUE, RiskTracker
from leafwatch.agronomy.watch import Watch
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY
from leafwatch.records.diary import Diary, Product
from leafwatch.records.hour import HOUR
from leafwatch.records.infection import GRADES, Infection
from leafwatch.records.outlook import Outlook
from leafwatch.records.plan import Need

# An infection is news for this long after its last wet hour.
RECENT_FOR = 2 * DAY
# Weather that has infected within this time is taken to go on.
WEATHER_PERSISTS = 7 * DAY
# An infection may be complete this much sooner than the forecast says.
FORECAST_MAY_LAG = 12 * HOUR
# How far a curative is taken to reach back until the grower lists one. Flowers allow less than leaves.
USUAL_REACH, BLOSSOM_REACH = 2 * DAY, DAY
# A spray is due from this long before its deadline, and one that is not yet due may join it.
DUE_WITHIN, JOINS_WITHIN = 2 * DAY, 4 * DAY
# Outside the key stages, rain that is only forecast does not renew a younger spray.
RENEWED_AFTER = 3 * DAY
# The kind of period in which a disease may build up, though no one wetting is known to have infected.
FAVOURABLE = "favourable"
SCOUT_FOR = 10 * DAY
SPRAY_WITHIN_STAGE = 14 * DAY
SPRAY_AFTER_FIND = 2 * DAY
# Below this share of the spring's spores, rain cannot bring more than a light infection.
FEWEST_SPORES = 0.01


class Case:
    """The facts about one disease at one time. `diary` has no entries after `now`."""

    def __init__(
        self, tracker: RiskTracker, watch: Watch, diary: Diary, now: datetime, outlook: Outlook | None
    ) -> None:
        self.watch, self.disease, self.now = watch, watch.disease, now
        self._tracker, self._diary, self._site = tracker, diary, tracker.site
        disease = watch.disease
        self.windows = SprayWindows(outlook.hours if outlook else (), self._site.zone, now)
        self.is_under_cover = self._site.setting == "greenhouse"
        self.has_forecast = bool(outlook and outlook.until and outlook.until - now >= DAY)
        ahead = outlook.infections if outlook else ()
        self.expected = [each for each in ahead if each.disease == disease.name and each.time > now]
        self.last = tracker.cover.last(disease, now)
        self.cover = tracker.cover.protecting(disease, now)
        # Both are newest first.
        self.may_show = list(self._infections_since(now - disease.incubation_days[1] * DAY - SCOUT_FOR))
        if not watch.in_season and watch.growth and watch.growth.stage == "empty":
            self.may_show = []  # they went out with the crop
        self.recent = [each for each in self.may_show if now - each.end < LONGEST_CURE_H * HOUR]
        self.growth = watch.growth
        self._spores = watch.spores_waiting()
        self.concern = concern_of(
            Crop(
                disease,
                self.growth,
                diary,
                now,
                self._spores,
                self._only_suggests(),
                self._missed_in_spring(),
            )
        )
        self.listed = [each.product for each in self._site.products if works_against(each.product, disease)]
        self.has_products = bool(self._site.products)
        self._enter_from = may_enter_from(diary, now)
        self.limits: list[Reason] = []  # why a product that is needed may not be used

    def _infections_since(self, time: datetime) -> Iterator[Infection]:
        """Those that have lasted beyond `time`, newest first."""
        periods = takewhile(lambda each: each.end > time, reversed(self._tracker.periods[self.disease.name]))
        return (self._tracker.infection(self.disease, each, self.now) for each in periods)

    def needs(self) -> list[Need]:
        """At most one to cure, and one to protect."""
        cure = self._cure()
        if not self.watch.in_season:
            return [cure] if cure else []
        protections = [self._after_find(), self._at_stage()]
        if self.concern.least_grade:
            # A cure goes out with a protectant, so cover that is merely kept up can wait for it.
            protections += [
                self._by_the_model(),
                self._before_expected(),
                None if cure else self._without_forecast(),
            ]
        protect = min(filter(None, protections), key=self._urgency, default=None)
        if protect and self._enter_from and (protect.deadline or self.now) <= self._enter_from:
            protect = self._by(self._enter_from + DAY, [], protect.joins).model_copy(
                update={"reasons": protect.reasons}
            )
        is_possible = protect and (not self.listed or self.usable(protect))
        if protect and not is_possible and is_due(protect, self.now):
            self.limits = self.limits or [Reason("only-curatives")]
        else:
            self.limits = []
        return list(filter(None, [cure, protect if is_possible else None]))

    def will_fall_due(self, need: Need) -> bool:
        """With a forecast, cover that ends in the key stages is renewed only along with another spray."""
        return need.action == "protect" and not (need.joins and self.concern.keeps_cover)

    def usable(self, need: Need) -> list[Product]:
        """The listed products that can meet the need, and that their labels still allow."""
        infection, usable = need.infection if need.action == "cure" else None, []
        for product in self.listed:
            if infection and self.cure_deadline(infection, product) < (need.deadline or self.now):
                continue
            if not infection and not product.protects_days:
                continue
            broken = self._broken_limits(product, need.deadline or self.now)
            self.limits += [each for each in broken if each not in self.limits and not infection]
            usable += [product] * (not broken)
        return usable

    def missed(self, curing: Infection | None) -> list[Infection]:
        """Recent infections that are worth telling, met no spray, and would be left by a cure of `curing`."""
        reach = max((each.curative_hours * HOUR for each in self.listed), default=self._usual_reach)
        return [
            each
            for each in self.recent
            if each.cover == "unprotected"
            and self.is_worth_telling(each)
            and self.now - max(each.end, each.start + reach * self.is_worth_curing(each)) < RECENT_FOR
            and not (curing and each.start >= curing.start)
        ]

    def is_worth_telling(self, infection: Infection) -> bool:
        """In the key stages even a light one is, though it calls for no spray."""
        concern = self.concern
        if concern.awaits_find or infection.kind == FAVOURABLE:
            return True
        return infection.kind != SPRAY_DUE and (concern.matters(infection) or concern.keeps_cover)

    def sprayed_since(self, time: datetime) -> bool:
        return self.last is not None and self.last.spray.time >= time

    def counted_since(self, time: datetime) -> bool:
        return any(each.disease == self.disease.name and each.time >= time for each in self._diary.counts)

    def cover_reasons(self, is_renewed: bool = False, expected: datetime | None = None) -> list[Reason]:
        """`expected` is when an infection would find the crop without cover."""
        cover, last = self.cover, self.last
        if cover and expected and cover.until > expected:
            return [Reason("rain-will-wash-off", spray=cover.name)]
        if cover and is_renewed:
            return [Reason("cover-ends", spray=cover.name, until=cover.until)]
        if cover:
            return [cover.reason]
        if last and last.is_washed_off:
            return [Reason("rain-washed-off", rain_mm=last.rain_mm, spray=last.name)]
        is_recent = last and self.now - last.until < 2 * WEATHER_PERSISTS
        return [Reason("cover-has-ended", spray=last.name)] if last and is_recent else []

    def _cure(self) -> Need | None:
        """The worst infection that a product still reaches, and of those the earliest."""
        if not any(each.cover == "unprotected" for each in self.recent):
            return None
        # A spray of an unlisted product may have been a curative.
        unlisted = [
            each.time for each in self._diary.sprays if self._may_have_cured(each.product, each.diseases)
        ]
        longest = max(self._curatives(), key=lambda each: each.curative_hours, default=None)
        if self.listed and not longest:
            return None
        curable = [
            each
            for each in self.recent
            if each.cover == "unprotected"
            and self.is_worth_curing(each)
            and self.cure_deadline(each, longest) > (self._enter_from or self.now)
            and not any(sprayed >= each.too_late_from for sprayed in unlisted)
        ]
        if not curable:
            return None
        infection = min(curable, key=lambda each: each.start)
        worst = max(curable, key=lambda each: (GRADES.index(each.grade), each.time))
        deadline = self.cure_deadline(infection, longest)
        reasons = [
            describe_infection(each) for each in ([worst] if worst is infection else [infection, worst])
        ]
        if self.last and self.sprayed_since(infection.too_late_from):
            reasons.append(Reason("spray-came-after", spray=self.last.name))
        if self.disease.is_bacterial:
            reasons.append(Reason("treat-flowers"))
        elif not self.listed:
            reasons.append(Reason("reach-not-known"))
        cured = worst.model_copy(update={"start": infection.start})
        return self._need("cure", deadline, reasons, self.windows.before(deadline)[:1], cured)

    def is_worth_curing(self, infection: Infection) -> bool:
        """Curatives breed resistance, so they are kept for what is sure and serious."""
        if infection.kind in (SPRAY_DUE, FAVOURABLE) or not self.concern.matters(infection):
            return False
        if infection.wetness_source == "estimated" and not (
            self._site.setting == "field" and infection.rain_mm
        ):
            return False
        least = "light" if self.disease.is_bacterial else "moderate" if self.concern.is_key else "severe"
        return GRADES.index(infection.grade) >= GRADES.index(least)

    def _may_have_cured(self, product: Product, diseases: Sequence[str]) -> bool:
        return self.disease.name in diseases and not (product.is_listed and self.listed)

    def cure_deadline(self, infection: Infection, product: Product | None) -> datetime:
        if product is None:
            return infection.time + self._usual_reach
        return infection.start + product.curative_hours * HOUR

    @property
    def _usual_reach(self) -> timedelta:
        return BLOSSOM_REACH if self.disease.is_bacterial else USUAL_REACH

    def _before_expected(self) -> Need | None:
        if self.last and self.watch.spray_interval_days() and self.disease.rules.accumulates:
            return None  # the interval times its sprays
        unmet = (each for each in self.expected if each.cover == "unprotected" and self.concern.matters(each))
        helped = (
            (each, windows) for each in unmet if self._would_help(each, windows := self._windows_for(each))
        )
        infection, windows = next(helped, (None, []))
        if infection is None:
            return None
        deadline = self.windows.next_wet(windows[0][1] if windows else self.now, infection.time)
        if infection.kind == SPRAY_DUE:
            expected = Reason("spray-falls-due", time=infection.time)
        else:
            expected = Reason("infection-expected", infection=infection.name, time=infection.time)
        flowers = [Reason("protect-flowers")] * self.disease.is_bacterial
        reasons = [expected, *flowers, *self.cover_reasons(True, infection.time)]
        return self._need("protect", deadline, reasons, windows, infection)

    def _windows_for(self, expected: Infection) -> list[Window]:
        """The last that is safely in time. Flowers that open after a spray are bare, so theirs is later."""
        lag = timedelta() if self.disease.is_bacterial else FORECAST_MAY_LAG
        return self.windows.before(expected.time - lag)[-1:] or self.windows.before(expected.time)[:1]

    def _would_help(self, expected: Infection, windows: Sequence[Window]) -> bool:
        """A new spray is no better than one just made, nor where the same rain would wash it off too."""
        start = min(windows[0][0] if windows else self.now, expected.too_late_from)
        cover = self.cover
        is_young = cover and cover.until > expected.time and cover.spray.time >= start - RENEWED_AFTER
        if self.sprayed_since(start - DAY) or (is_young and not self.concern.is_key):
            return False
        rain_mm = sum(each.rain_mm or 0 for each in self.windows.ahead if start <= each.start < expected.time)
        return not cover or rain_mm < cover.spray.product.washed_off_by_mm

    def _without_forecast(self) -> Need | None:
        """With a forecast, a key disease still joins a pass that is made as its cover ends."""
        if self.disease.rules.accumulates or self.watch.spray_interval_days():
            return None
        ends = self.cover.until if self.cover else self.now
        waits = [Reason("wait-for-grade")] * self._may_need_cure()
        if waits:
            ends = max(ends, self.recent[0].end + DAY)
        latest = next((each for each in self.recent if self.concern.matters(each)), None)
        if self.has_forecast and ends - self.now > JOINS_WITHIN:
            return None
        if self.concern.keeps_cover and (self._spores is None or self._spores >= FEWEST_SPORES):
            why = [Reason("key-stage-guessed" if self.growth and self.growth.is_guess else "key-stage")]
        elif self.has_forecast:
            return None
        elif self.disease.is_bacterial and self.watch.level() in ("moderate", "high"):
            why = [Reason("flowers-at-risk"), Reason("protect-flowers")]
        elif latest and ends - latest.end < WEATHER_PERSISTS and not self.disease.is_bacterial:
            why = [
                Reason(
                    "weather-favours" if latest.kind == FAVOURABLE else "weather-goes-on", time=latest.time
                )
            ]
        else:
            return None
        return self._by(ends, [*why, *waits], joins=self.has_forecast)

    def _may_need_cure(self) -> bool:
        """Whether a missed infection is under way. A pass waits for its grade, or it might be made twice."""
        is_missed = bool(self.recent) and self.recent[0].cover == "unprotected"
        return is_missed and self.watch.level() == "high" and bool(self._curatives())

    def _curatives(self) -> list[Product]:
        """Those that their labels allow for as long as they could be ordered."""
        curatives = (each for each in self.listed if each.curative_hours)
        return [
            each for each in curatives if not self._broken_limits(each, self.now + each.curative_hours * HOUR)
        ]

    def _by_the_model(self) -> Need | None:
        """A sum has reached its threshold, or the model sets the days between sprays."""
        watch, cover = self.watch, self.cover
        periods = self._tracker.periods[self.disease.name]
        latest = periods[-1] if periods and periods[-1].kind == SPRAY_DUE else None
        due = []
        days = watch.spray_interval_days()
        if latest and not days and watch.level() == "high" and not self.sprayed_since(latest.time):
            due.append(cover.until if cover else self.now)
        if days:
            sprays = filter(None, (self.last, cover))
            due.append(max((self._next_spray(each, days) for each in sprays), default=self.now))
        return self._by(min(due), watch.explain().reasons) if due else None

    def _next_spray(self, last: Protection, interval_days: int) -> datetime:
        """The evening by which it is due. A model's intervals are for a product that lasts a week.

        A longer one adds its extra days, but not at the highest pressure in the key stages.
        """
        if last.is_washed_off:
            return last.until
        due = last.until + (interval_days - 7) * DAY
        if interval_days <= 7 and self.concern.is_key:
            due = min(last.until, last.spray.time + interval_days * DAY)
        evening = datetime.combine(
            due.astimezone(self._site.zone).date(), time(SPRAYING_HOURS.stop), self._site.zone
        )
        return max(due, evening.astimezone(timezone.utc))

    def _at_stage(self) -> Need | None:
        growth, stages = self.growth, programme_of(self.disease).sprays_at
        began = growth and growth.stage in stages and growth.began.get(growth.stage)
        if not (growth and began):
            return None
        start = datetime.combine(began, time(), self._site.zone)
        if self.sprayed_since(start) or self.now > start + 2 * SPRAY_WITHIN_STAGE:
            return None
        deadline, why = start + SPRAY_WITHIN_STAGE, [Reason("spray-at-stage", stage=growth.name)]
        return self._by(deadline, why, joins=deadline - self.now > DUE_WITHIN)

    def _after_find(self) -> Need | None:
        found = self.concern.found
        if not found or self.cover or self.sprayed_since(found.time) or self.now > found.time + 14 * DAY:
            return None
        return self._by(found.time + SPRAY_AFTER_FIND, [])

    def _by(self, deadline: datetime, reasons: Sequence[Reason], joins: bool = False) -> Need:
        is_overdue = deadline <= self.now
        ahead = self.windows.before(self.now + DUE_WITHIN if is_overdue else deadline)
        windows = ahead[:1] if is_overdue else ahead[-1:]
        need = self._need(
            "protect", None if is_overdue else deadline, [*reasons, *self.cover_reasons(True)], windows
        )
        return need.model_copy(update={"joins": joins})

    def _need(
        self,
        action: Literal["cure", "protect"],
        deadline: datetime | None,
        reasons: list[Reason],
        windows: Sequence[Window],
        infection: Infection | None = None,
    ) -> Need:
        start, end = windows[0] if windows else (None, None)
        return Need(
            disease=self.disease.name,
            title=self.disease.title,
            action=action,
            deadline=deadline,
            window_start=start,
            window_end=end,
            reasons=[*reasons, *(self.concern.reasons if action == "protect" else ())],
            infection=infection,
        )

    def _urgency(self, need: Need) -> tuple[bool, datetime]:
        return need.joins, need.deadline or self.now

    def _broken_limits(self, product: Product, time: datetime) -> list[Reason]:
        """A re-entry time only delays the spray."""
        return limits_broken(self._site, self._diary, product, may_enter_from(self._diary, time) or time)

    def _only_suggests(self) -> bool:
        # A sum that fell due long ago may still call for its spray.
        last = self._tracker.periods[self.disease.name][-1:]
        sources = {each.wetness_source for each in self.may_show} or {each.wetness_source for each in last}
        is_guessed = "estimated" in sources and "measured" not in sources
        return self.disease.may_order == "scout" or (self.is_under_cover and is_guessed)

    def _missed_in_spring(self) -> Infection | None:
        if self._spores != 0:
            return None
        periods = reversed(self._tracker.periods[self.disease.name])
        season = takewhile(lambda each: self.now - each.end < 240 * DAY, periods)
        serious = (each for each in season if each.kind != "summer" and each.grade != "light")
        infections = (self._tracker.infection(self.disease, each, self.now) for each in serious)
        return next((each for each in infections if each.cover == "unprotected"), None)


def is_due(need: Need, now: datetime) -> bool:
    """Whether the need calls for a pass of its own by now."""
    return not need.joins and bool(need.infection or (need.deadline or now) - now <= DUE_WITHIN)


def describe_infection(infection: Infection) -> Reason:
    """What it was, when, and what met it."""
    time, name = infection.time, infection.name
    if infection.kind == SPRAY_DUE:
        return Reason("spray-fell-due", time=time)
    if infection.kind == FAVOURABLE:
        return Reason("weather-favours", time=time)
    if infection.sprayed is None:
        return Reason("infection-unprotected", infection=name, time=time)
    spray = spray_name(infection.sprayed, infection.product)
    is_cured = infection.cover == "cured"
    return Reason(
        "infection-cured" if is_cured else "infection-protected", infection=name, time=time, spray=spray
    )


def describe_weather(infection: Infection) -> list[Reason]:
    wet_h, temp_c, rain_mm = infection.wet_hours, infection.mean_temp_c, infection.rain_mm
    if not wet_h or temp_c is None:
        return []
    return [Reason("wet-with-rain" if rain_mm else "wet-for", wet_h=wet_h, temp_c=temp_c, rain_mm=rain_mm)]
