"""How far retention believes the clock. One wrong reading must erase nothing."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from assistant.records import RetentionRule

_MOST_LEEWAY = timedelta(days=7)
_BORNE_OUT_AFTER = timedelta(days=1)
_ONLY_THE_USER_CAN_VOUCH_FROM = timedelta(days=300)  # A wrong year is the commonest mistake, and may last.


def after_reading(rule: RetentionRule, now: datetime) -> RetentionRule:
    """A reading far from the last is believed once another, a day or more later, bears it out."""
    if _is_near(rule, now):
        is_worth_storing = rule.doubted or now - rule.trusted > _leeway(rule) / 4
        return replace(rule, trusted=max(now, rule.trusted), doubted=None) if is_worth_storing else rule
    if rule.doubted is None or now < rule.doubted or rule.doubted < rule.trusted < now:
        return replace(rule, doubted=now)
    if now - rule.doubted < _BORNE_OUT_AFTER or needs_the_user(rule):
        return rule
    return after_reading(replace(rule, trusted=rule.doubted, doubted=None), now)


def believed(rule: RetentionRule, now: datetime) -> datetime:
    return now if _is_near(rule, now) else min(now, rule.trusted)


def is_behind(rule: RetentionRule, now: datetime) -> bool:
    return now < rule.trusted and not _is_near(rule, now)


def needs_the_user(rule: RetentionRule) -> bool:
    return rule.doubted is not None and rule.doubted - rule.trusted >= _ONLY_THE_USER_CAN_VOUCH_FROM


def _is_near(rule: RetentionRule, now: datetime) -> bool:
    return abs(now - rule.trusted) <= _leeway(rule)


def _leeway(rule: RetentionRule) -> timedelta:
    return min(_MOST_LEEWAY, timedelta(rule.days) / 4)
