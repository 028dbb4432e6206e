"""Bokeh's names for a layer's style, which HoloViews uses too."""

from typing import Any

from explorer.plots.drawing import Layer


def glyph_style(layer: Layer) -> dict[str, Any]:
    color = layer.color or "color"
    if layer.kind == "text":
        return {"text_color": color, "text_font_size": f"{layer.size}px", "text_font_style": "bold",
                "text_align": "center" if layer.centred else "left",
                "text_baseline": "bottom"}  # fmt: skip
    line = {
        "line_color": color,
        "line_alpha": layer.alpha,
        "line_width": "width" if layer.width is None else layer.width,
    }
    if layer.kind == "points":
        fill = {"fill_color": color, "fill_alpha": 0.0 if layer.hollow else layer.alpha}
        return line | fill | {"marker": layer.marker or "marker", "size": layer.size or "size"}
    if layer.kind == "areas":
        return {"fill_color": color, "fill_alpha": layer.alpha, "line_color": color, "line_alpha": 0.3, "line_width": 1}
    return line | {"line_dash": " ".join(map(str, layer.dash)) or "solid"}


def tooltip(layer: Layer) -> str:
    """Bokeh escapes every column but the one marked safe."""
    rows = (
        f"<div><span style='opacity:.65'>{label}</span> <b>@{column}</b></div>" if label else f"@{column}{{safe}}"
        for label, column in layer.hover
    )
    return f"<div style='color:#1f2933;font:12px system-ui,sans-serif'>{''.join(rows)}</div>"
