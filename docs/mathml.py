"""Typesets `$...$` and `math` blocks as MathML while the manual is built, so that it needs no script."""

import re

from latex2mathml.converter import convert
from markdown import Extension
from markdown.inlinepatterns import InlineProcessor

_FORMULA = r"(?<![\w\\$])\$(?=\S)([^$]+)(?<=\S)\$(?!\w)"
_AFTER_CODE_BEFORE_ESCAPES = 185


def _mathml(source, display):
    # As identifiers, these would touch their neighbours: "mlogn".
    operator = r'<mo lspace="0.17em" rspace="0.17em">\1</mo>'
    return re.sub("<mi>(ln|log)</mi>", operator, convert(source, display=display))


def displayed(source, *_, **__):
    """The formatter of a fenced `math` block."""
    return f'<div class="math">{_mathml(source, "block")}</div>'


class _InlineFormula(InlineProcessor):
    def handleMatch(self, match, data):
        return self.md.htmlStash.store(_mathml(match[1], "inline")), match.start(), match.end()


class _Formulas(Extension):
    def extendMarkdown(self, md):
        md.inlinePatterns.register(_InlineFormula(_FORMULA, md), "formula", _AFTER_CODE_BEFORE_ESCAPES)


makeExtension = _Formulas
