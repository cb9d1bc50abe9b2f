"""Escape text for LaTeX, so that pdfLaTeX compiles it without a package."""

import re
import unicodedata

_GREEK_COMMANDS = {
    letter: "\\" + (name.capitalize() if letter.isupper() else name.lower()).replace("amda", "ambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for name in unicodedata.name(letter).split()[-1:]
}
# The math fonts are outlines in every TeX installation, whereas the text symbols may be Type 3 bitmaps.
_MATH_COMMANDS = (
    _GREEK_COMMANDS
    | {character: character for character in "<>|"}
    | {"$": r"\$", "−": "-", "±": r"\pm", "×": r"\times", "µ": r"\mu", "°": r"^\circ", "²": "^2", "³": "^3"}
    | {"≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "→": r"\rightarrow", "∞": r"\infty"}
)
# LaTeX's default font encoding, OT1, raises an error for these characters.
_T1_SYMBOLS = {
    **{"Ð": "DH", "ð": "dh", "Þ": "TH", "þ": "th", "Đ": "DJ", "đ": "dj", "Ŋ": "NG", "ŋ": "ng"},
    **{"«": "guillemotleft", "»": "guillemotright", "‹": "guilsinglleft", "›": "guilsinglright"},
    **{"„": "quotedblbase", "‚": "quotesinglbase"},
}
_OGONEK_LETTERS = {unicodedata.normalize("NFC", f"{base}\N{COMBINING OGONEK}"): base for base in "AaEeIiOoUu"}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%#_{}"}
    # Braces prevent a bracket or asterisk at the start of a row from being parsed as an option of \\.
    | {character: f"{{{character}}}" for character in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    # OT1 has a straight double quote only in the typewriter font, and babel may make the character active.
    | {'"': r"\texttt{\char34}"}
    | {character: f"${command}$" for character, command in _MATH_COMMANDS.items()}
    | {character: rf"\UseTextSymbol{{T1}}{{\{name}}}" for character, name in _T1_SYMBOLS.items()}
    | {character: rf"\UseTextAccent{{T1}}{{\k}}{{{base}}}" for character, base in _OGONEK_LETTERS.items()}
)
_DASH_LIGATURE = re.compile(r"-(?=-)")
_MINUS_SIGN = re.compile(r"(?<![^\s(])-(?=\d)")
_LATIN_1_END = "\xff"


def escape_text(text: str) -> str:
    """Escape `text`, which must be one printable line."""
    text = _MINUS_SIGN.sub("−", unicodedata.normalize("NFC", text))
    return _DASH_LIGATURE.sub("-{}", text.translate(_ESCAPES))


def render_character_fallbacks(source: str) -> list[str]:
    """Return lines that make pdfLaTeX print "?" for each character of `source` that the document cannot typeset.

    They have no effect on a character that the document defines, or in LuaLaTeX and XeLaTeX.
    """
    lines = [
        rf"\expandafter\providecommand\csname u8:\detokenize{{{character}}}\endcsname{{?}}"
        for character in sorted(set(source))
        if character > _LATIN_1_END
    ]
    comment = "% pdfLaTeX prints ? for those of these characters that it lacks. LuaLaTeX can print them."
    return [comment, *lines] if lines else []


def format_table_label(name: str) -> str:
    """Return the key for `\\label`: "tab:" and `name`, with hyphens for characters that are unsafe in a key."""
    return "tab:" + re.sub(r"[^\w.]+|_", "-", name).strip("-")
