"""`python -m book.studies MODULE.NAME` runs one slow study and rewrites its table."""

import sys
from importlib import import_module

from latentjets.sweep import write_table

from book.studies.pages import table_path

if __name__ == "__main__":
    module, name = sys.argv[1].split(".")
    rows = getattr(import_module(f"book.studies.{module}"), name)()
    write_table(rows, table_path(name))
