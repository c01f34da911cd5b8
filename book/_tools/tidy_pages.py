"""A Sphinx extension that gives figures their alt text, and leaves out an unused script."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def _describe_figures(app: Sphinx, page: nodes.document, name: str) -> None:
    """Each figure that a cell draws is followed by its caption."""
    for image in page.findall(nodes.image):
        caption = image.next_node(nodes.paragraph, descend=False, siblings=True)
        if caption and not image.get("alt"):
            image["alt"] = re.sub(r"[\\{}]", "", caption.astext())


def _drop_thebe(app: Sphinx, name: str, template: str, context: dict[str, Any], page: Any) -> None:
    """Jupyter Book always adds Thebe's settings twice, which is a script error."""
    scripts = context["script_files"]
    scripts[:] = [one for one in scripts if "thebe" not in f"{one.filename}{one.attributes}"]


def setup(app: Sphinx) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("doctree-resolved", _describe_figures)
    app.connect("html-page-context", _drop_thebe)
    return {"parallel_read_safe": True}
