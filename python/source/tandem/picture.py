"""Pictures: how to draw one, and showing it in a notebook."""

import base64
import html
import json
from dataclasses import dataclass, field

from . import _convert


@dataclass(frozen=True)
class Picture:
    """The 3D view of a simulation. As the last value of a notebook's cell, it is shown with its legend."""

    png: bytes = field(repr=False)
    """The contents of a PNG file."""
    _legend: str = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.png

    def _repr_html_(self) -> str:
        image = f'<img src="data:image/png;base64,{base64.b64encode(self.png).decode()}" alt="The simulation">'
        legend = json.loads(self._legend)
        if legend is None:
            return image
        colours = ", ".join(f"rgb({red}, {green}, {blue})" for red, green, blue in legend["colours"])
        style = f"display: inline-block; width: 12em; height: 0.8em; background: linear-gradient(90deg, {colours})"
        first, last = legend["range"]
        caption = f'{html.escape(legend["label"])}: {first:.5g} <span style="{style}"></span> {last:.5g}'
        return f"<figure>{image}<figcaption>{caption} {html.escape(legend['unit'])}</figcaption></figure>"


def view_as_json(
    width: int,
    height: int,
    field_name: str | None,
    value_range: tuple[float, float] | None,
    yaw: float | None,
    pitch: float | None,
    zoom: float | None,
    is_light: bool,
) -> str:
    """The arguments of `Simulation.picture` as the library's `View`."""
    camera = {"yaw": yaw, "pitch": pitch, "zoom": zoom}
    view: dict[str, object] = {
        "size": [_convert.count("width", width), _convert.count("height", height)],
        "field": None if field_name is None else _convert.text("field", field_name),
        "range": None,
        "is_light": bool(is_light),
        **{name: None if value is None else _convert.number(name, value) for name, value in camera.items()},
    }
    if value_range is not None:
        view["range"] = [_convert.number("range", end) for end in _convert.each("range", value_range, 2)]
    return json.dumps(view)
