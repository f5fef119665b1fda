"""Spells users' text in ASCII, for the readers that take nothing else: VCD parsers and pdflatex."""

import re
import unicodedata

_GREEK_NAMES = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu"),
    *("xi", "omicron", "pi", "rho", "varsigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"),
)
_GREEK = {chr(code): name for code, name in enumerate(_GREEK_NAMES, ord("\N{GREEK SMALL LETTER ALPHA}"))}
_GREEK |= {letter.upper(): name.capitalize() for letter, name in _GREEK.items()}
_GREEK["\N{MICRO SIGN}"] = "mu"
_LATIN = {"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L"}
_LATIN["\N{LATIN SMALL LETTER DOTLESS I}"] = "i"

# TeX has no command for a Greek letter that looks like a Latin one.
_LOOK_ALIKES = {
    **{"Alpha": "A", "Beta": "B", "Epsilon": "E", "Zeta": "Z", "Eta": "H", "Iota": "I", "Kappa": "K"},
    **{"Mu": "M", "Nu": "N", "Omicron": "O", "Rho": "P", "Tau": "T", "Chi": "X", "omicron": "o"},
}
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "\N{EN DASH}": r"\textendash{}",
    "\N{EM DASH}": r"\textemdash{}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
    "\N{DEGREE SIGN}": r"$^\circ$",
    **{letter: rf"\{name}{{}}" for letter, name in _LATIN.items()},
    **{letter: _LOOK_ALIKES.get(name, rf"$\{name}$") for letter, name in _GREEK.items()},
}
_LATEX_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING DOT BELOW}": "d",
    "\N{COMBINING CEDILLA}": "c",
}


def to_ascii(text: str) -> str:
    """Return `text` without accents, with Greek letters by name, and with any other letter as its code point."""
    return "".join(map(_ascii_letter, unicodedata.normalize("NFC", text)))


def to_latex(text: str) -> str:
    """Return LaTeX that shows `text` with no package. A letter that the standard fonts lack shows as its code point."""
    return "".join(map(_latex_letter, unicodedata.normalize("NFC", text)))


def _ascii_letter(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0]
    if base.isalpha() and base.isascii():
        return base
    return _GREEK.get(base) or _LATIN.get(base) or _printable(letter)


def _latex_letter(letter: str) -> str:
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if not accents or not all(accent in _LATEX_ACCENTS for accent in accents):
        return _LATEX.get(letter) or _printable(letter)
    if not base.isascii() and base not in _LATEX:
        return _printable(letter)
    text = _LATEX.get(base, base)
    for accent in accents:
        text = rf"\{_LATEX_ACCENTS[accent]}{{{text}}}"
    return text


def _printable(letter: str) -> str:
    return letter if re.fullmatch("[ -~]", letter) else f"(U+{ord(letter):04X})"
