"""The divisions: `"online"` agents start from nothing, and `"pretrained"` ones say what they trained on."""

from collections.abc import Iterable

from ce_envs.agents.pretraining import Pretraining
from ce_envs.agents.registry import REGISTRY, AgentSpec
from ce_envs.errors import InputError
from ce_envs.runs.code_digest import wrapped_by
from ce_envs.runs.store import Record


def division_fields(pretraining: Pretraining | None) -> Record:
    """The fields with which a record or a row states its division."""
    if pretraining is None:
        return {"division": "online", "trained_on": None, "trained_rounds": None}
    return {"division": "pretrained", "trained_on": pretraining.suite, "trained_rounds": pretraining.rounds}


def stated_pretraining(records: Iterable[Record]) -> Pretraining | None:
    """The training that the first pretrained record states. One such run makes its whole entry pretrained."""
    pretrained = (record for record in records if record.get("division") == "pretrained")
    return next((Pretraining(record["trained_on"], record["trained_rounds"]) for record in pretrained), None)


def factory_pretraining(factory: object, track: str) -> Pretraining | None:
    """What a factory declares, or else the first of those that it wraps or has among its options."""
    found = (factory_pretraining(part, track) for part in _parts(factory))
    return _declared(factory, track) or next(filter(None, found), None)


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, str):
        return [AgentSpec(name)] if (name := value.partition(":")[0]) in REGISTRY else []
    if isinstance(value, AgentSpec):
        return [value.resolve()[0], value.options]
    if isinstance(value, dict | list | tuple):
        return value.values() if isinstance(value, dict) else value
    return wrapped_by(value) or []


def _declared(factory: object, track: str) -> Pretraining | None:
    declared = getattr(factory, "pretraining", None) if callable(factory) else None
    declared = declared(track) if callable(declared) else declared
    if declared and not isinstance(declared, Pretraining):
        raise InputError(
            f"an agent's pretraining must be ce_envs.Pretraining(suite, rounds) or None, got {declared!r}"
        )
    return declared or None


def seated_division(outcome: Record, seats: Iterable[int]) -> Record:
    """The division's fields, if a live agent in one of those seats of a match declared its training.

    This catches a trained agent behind a factory that does not say so, such as a `lambda`.
    """
    declared = [outcome["seats"][seat].get("pretraining") for seat in seats if outcome["status"] == "ok"]
    return next((division_fields(Pretraining(**fields)) for fields in declared if fields), {})
