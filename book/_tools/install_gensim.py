"""Build gensim from its source on PyPI, for the Python that runs this. It needs a C++ compiler.

gensim 4.4.0 has no wheel for Python 3.14, and the C files that it ships do not compile there.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

VERSION = "4.4.0"


def pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


with TemporaryDirectory() as folder:
    pip("download", f"gensim=={VERSION}", "--no-deps", "--no-binary=gensim", "--dest", folder)
    source = Path(folder, f"gensim-{VERSION}")
    shutil.unpack_archive(f"{source}.tar.gz", folder, filter="data")
    # Without these files, gensim's build makes them again with today's Cython.
    for stale in [*source.rglob("*.c"), *source.rglob("*.cpp")]:
        stale.unlink()
    # The release lacks this module's source. It finds misspelt words, which LDA never does.
    (source / "gensim/similarities/fastss.pyx").write_text("FastSS = editdist = None\n")
    pip("install", source)
