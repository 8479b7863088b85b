"""A scene's parameters."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    """A parameter of a scene, as `tandem list` shows it."""

    key: str
    value: float | int | bool | str
    unit: str
    allowed: str
    """The values that it takes, in words."""
    is_live: bool
    """Whether `Simulation.set` can change it in mid-run."""
    help: str


def parse_parameters(text: str) -> dict[str, Parameter]:
    """The parameters in the library's JSON, by key."""
    return {entry["key"]: Parameter(**entry) for entry in json.loads(text)}
