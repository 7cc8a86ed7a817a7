"""A page's own text, without menus and footers, with headings, lists and table rows as in Markdown."""

from workbench.library.readers.html_about import About
from workbench.library.readers.html_parts import remove_unseen
from workbench.library.readers.html_text import text_of
from workbench.library.readers.html_tree import parse
from workbench.library.readers.main_text import main_text
from workbench.library.readers.reading import Reading


def read_html(markup: str, *, whole: bool = False) -> Reading:
    """`whole` is for markup that has no page around it, such as the body of a mail."""
    root = parse(markup)
    about = About(root)
    reading, genre, host = about.reading(), about.genre(), about.host()
    remove_unseen(root)
    reading.text = text_of(root if whole else main_text(root, reading.title, genre, host))
    # A page that is nothing but a menu is a table of contents.
    return reading if reading.text or whole else read_html(markup, whole=True)
