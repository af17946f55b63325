"""Finds fonts for the letters of users' names that matplotlib's own font lacks."""

from __future__ import annotations

from matplotlib import font_manager

DEFAULT = "DejaVu Sans"


def letters_of(path: str) -> set[str]:
    try:
        return {chr(code) for code in font_manager.get_font(path).get_charmap()}
    except (OSError, RuntimeError):
        return set()


def families_for(text: str) -> tuple[list[str], str]:
    """The font families to draw `text` with, in their order, and its letters that no installed font has."""
    families = [DEFAULT]
    missing = {letter for letter in text if letter.isprintable()} - letters_of(font_manager.findfont(DEFAULT))
    # The system is asked, since matplotlib's list lacks any font that was installed after it was made.
    paths = font_manager.findSystemFonts() if missing else []
    for path in sorted(paths, key=lambda path: ("Regular" not in path, "Sans" not in path, path)):
        if missing and (found := missing & letters_of(path)):
            try:
                font_manager.fontManager.addfont(path)
            except (NotImplementedError, RuntimeError):
                continue
            families.append(font_manager.get_font(path).family_name)
            missing -= found
    return families, "".join(sorted(missing))
