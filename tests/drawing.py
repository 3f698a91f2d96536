"""Reads numbers back from a plot as a person would: from where its marks lie between its labelled ticks."""

import re
import xml.etree.ElementTree as ET

SVG = "{http://www.w3.org/2000/svg}"
BLUE, RED, GREEN, BLACK = "#0072b2", "#d55e00", "#009e73", "#222222"


def number(text):
    if re.fullmatch("10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", text):  # on a logarithmic axis, its exponent
        return float(text[2:].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    return float(text.replace("−", "-"))


class Panel:
    """Its axes must have no factor or offset. `x_panel` has the labels of an axis that several share."""

    def __init__(self, group, x_panel):
        self.texts = [text.text for text in group.iter(SVG + "text")]
        self.ticks = {
            axis: [(float(tick.get(axis)), number(tick.text)) for tick in owner.findall(f"{SVG}text[@class='{axis}']")]
            for axis, owner in (("x", x_panel), ("y", group))
        }
        self.marks = list(group.find(f"{SVG}g[@class='marks']"))

    def value(self, axis, pixel):
        (first_pixel, first), *_, (last_pixel, last) = self.ticks[axis]
        return first + (float(pixel) - first_pixel) * (last - first) / (last_pixel - first_pixel)

    def pieces(self, **attributes):
        """The connected pieces of the marks with these attributes, each a list of (x, y); of a symbol, its place."""
        chosen = [mark for mark in self.marks if all(mark.get(key) == value for key, value in attributes.items())]
        pieces = [piece for mark in chosen for piece in mark.get("d").split("M")[1:]]
        pieces = [re.sub(r"(\S+) (\S+)H(\S+)V(\S+)H.*", r"\1 \2 \3 \4", piece) for piece in pieces]  # a box's corners
        pixels = [re.split("[a-zA-Z]", piece)[0].split() for piece in pieces]
        return [
            [(self.value("x", x), self.value("y", y)) for x, y in zip(p[::2], p[1::2], strict=True)] for p in pixels
        ]

    def points(self, **attributes):
        return [point for piece in self.pieces(**attributes) for point in piece]


def panels(svg):
    groups = ET.fromstring(svg).findall(f"{SVG}g[@class='panel']")
    labelled = [next(g for g in groups[i:] if g.findall(f"{SVG}text[@class='x']")) for i in range(len(groups))]
    return [Panel(*pair) for pair in zip(groups, labelled, strict=True)]
