"""Show the library's own code inside a chapter."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from IPython.display import Markdown


def show_source(*functions: Callable[..., Any]) -> Markdown:
    """The code of these functions as it is installed, each under the name of its module."""
    blocks = []
    for function in functions:
        code = textwrap.dedent(inspect.getsource(function))
        blocks.append(f"```python\n# From {function.__module__}\n{code}```")
    return Markdown("\n\n".join(blocks))
