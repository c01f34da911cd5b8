"""Make each chapter's .ipynb from its .py file. Nothing converts the other way."""

from pathlib import Path

import jupytext
import nbformat

BOOK = Path(__file__).parents[1]


def notebook_text(source: Path) -> str:
    """A chapter as a notebook, with cell ids that do not change from run to run."""
    notebook = jupytext.read(source)
    notebook.metadata = {"kernelspec": notebook.metadata["kernelspec"]}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata.pop("lines_to_next_cell", None)
        # Jupyter folds away what the book does.
        if {"hide-input", "remove-input", "remove-cell"} & set(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}
    return nbformat.writes(notebook) + "\n"


if __name__ == "__main__":
    for source in BOOK.glob("*.py"):
        target, text = source.with_suffix(".ipynb"), notebook_text(source)
        if not target.exists() or target.read_text("utf-8") != text:
            target.write_text(text, "utf-8")
