"""HTML in which every string is text unless this module made it."""

import html
from collections.abc import Iterable, Sequence

from .wording import doubts_text, printable


class Markup(str):
    pass


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(printable(part))
                          for part in parts))


def tag(name: str, *children: str, **attributes: str) -> Markup:
    """An attribute that Python reserves ends with "_": class_."""
    listed = "".join(f' {key.rstrip("_")}="{joined([value])}"' for key, value in attributes.items())
    if name == "img":
        return Markup(f"<img{listed}>")
    end = "\n" if name in ("tr", "p", "li", "details", "section", "figure") else ""
    return Markup(f"<{name}{listed}>{joined(children)}</{name}>{end}")


def table(layout: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    """`layout` has an "l" or "r" for each column."""
    def row(cell: str, texts: Sequence[str]) -> Markup:
        return tag("tr", *(tag(cell, text, class_="r") if side == "r" else tag(cell, text)
                           for side, text in zip(layout, texts)))
    return tag("div", tag("table", tag("thead", row("th", headings)),
                          tag("tbody", *(row("td", texts) for texts in rows))), class_="wide")


def folded(summary: str, *children: str) -> Markup:
    return tag("details", tag("summary", summary), *children)


def doubt_note(doubts: list[str], opening: str = "In doubt") -> str:
    return tag("span", doubts_text(doubts, opening), class_="doubt") if doubts else ""


def doubt_mark(doubts: list[str]) -> str:
    return joined([" ", tag("mark", "in doubt", title=doubts_text(doubts))]) if doubts else ""
