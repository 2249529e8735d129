"""A method's real source, shown in a notebook so that there is only one copy of it."""

import inspect
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from healthposts.report.markup import Html, note

# A notebook that imports a method to show it imports tqdm too, which asks for widgets that no notebook here uses.
warnings.filterwarnings("ignore", "IProgress not found")


def source(*definitions: Callable[..., Any]) -> Html:
    """These functions or classes as they stand in the library, and the modules that they are in."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(each)) for each in definitions)
    # Inline styles, because Jupyter has no style sheet for code in an output.
    formatter = HtmlFormatter(noclasses=True, cssclass="source highlight", prestyles="overflow-x:auto;color:#1a1a1a")
    modules = ", ".join(dict.fromkeys(each.__module__ for each in definitions))
    return Html(Markup(highlight(code, PythonLexer(), formatter))) + note(f"From {modules}.")
