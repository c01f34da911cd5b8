"""Data sets by name: the demo in the wheel, our simulation in `data/`, and public downloads."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

from platformdirs import user_cache_path
from tqdm import tqdm

from latentjets import __version__
from latentjets.errors import InputError
from latentjets.staging import staged

DEMO = Path(__file__).parents[1] / "demo"


class Download(NamedTuple):
    """A public file, with its MD5 sum if its publisher gives one for this address."""

    url: str
    name: str
    md5: str | None = None


def _reference(split: str, md5: str) -> tuple[Download, ...]:
    url = f"https://zenodo.org/records/2603256/files/{split}.h5?download=1"
    return (Download(url, f"reference-{split}.h5", md5),)


class Defaults(NamedTuple):
    """The options with which a data set is counted, unless the user gives others."""

    mass: str = "plain"
    top_discriminants: tuple[str, ...] = ()


def _list_skim_files(checksums: dict[str, str]) -> tuple[Download, ...]:
    return tuple(Download(f"{_CMS}/{k}.root", f"{k}.root", md5) for k, md5 in checksums.items())


# A skim of CMS Open Data, at a fixed commit of the repository that publishes it.
_CMS = (
    "https://raw.githubusercontent.com/andrzejnovak/doppio_data/"
    "800ee0003565a082ec8dcdfb92c845ad8ed72a8a/WqqOpenData"
)
_ATLAS = "https://atlas-opendata.web.cern.ch/atlas-opendata/samples/2020/1largeRjet1lep/Data"
DOWNLOADS = {
    "reference-train": _reference("train", "45663819f47c13724f67eb0fd80bfa5c"),
    "reference-val": _reference("val", "dca4b7248027618f041f9baa86d360fc"),
    "reference-test": _reference("test", "13163479dee30a5fe546e4536cc3d04d"),
    "lhc-olympics": (
        Download(
            "https://zenodo.org/record/6466204/files/events_anomalydetection_v2.h5",
            "lhc-olympics.h5",
            "629789d55813be3860781b084ae7f1de",
        ),
    ),
    "1largeRjet1lep": tuple(
        Download(f"{_ATLAS}/{name}", name)
        for name in (f"data_{period}.1largeRjet1lep.root" for period in "ABCD")
    ),
    "cms-2016": _list_skim_files(
        {
            "JetHT_part0": "4acddb9d62029e86667ca2a930b17fa2",
            "JetHT_part1": "5497552c940feae4db505af87ffb4235",
            "JetHT_part2": "419838a262da72a997babc82a888856a",
            "JetHT_part3": "176adce53f8c53a921565062103fea6f",
            "JetHT_part4": "281a9be427f8e61dade422b840533dca",
        }
    ),
    "cms-2016-simulation": _list_skim_files(
        {
            "QCD_part0": "e1b2141a6b3f3a57709bdec1e937361d",
            "QCD_part1": "8939d9487076e67851b38e436f36131d",
            "QCD_part2": "98f53e3931aabec23c82002edd8a4d17",
            "QCD_part3": "2f92a18e5dc51fead484cb37ab21ae13",
            "QCD_part4": "06694b8f4801df237cb3439882c7c1f2",
            "QCD_part5": "69e1830b0f609228958c4889073ae4ab",
            "QCD_part6": "b8c532f70b88fd64373290ee136b12a0",
            "QCD_part7": "e465dbdb905690f78016d19233746f8e",
            "TT_part0": "45e57b50f212f0be5604d5d13fad7594",
            "WQQ_part0": "02fd488afdaccc80adaa6b32f059b4a4",
            "ZQQ_part0": "80f666cfe4bbf9b2e538881caec327fc",
        }
    ),
}
_DEFAULTS = dict.fromkeys(("cms-2016", "cms-2016-simulation"), Defaults("softdrop", ("btag",)))


def get_defaults(names: Sequence[str]) -> Defaults:
    """The defaults that all the inputs share. A file of a data set's name is not that data set."""
    found = {
        Defaults() if Path(name).is_file() else _DEFAULTS.get(name, Defaults()) for name in names
    }
    return found.pop() if len(found) == 1 else Defaults()


def data_folder() -> Path:
    """The bundled simulation: LATENTJETS_DATA, or `data/` of the checkout that we are in."""
    named = os.environ.get("LATENTJETS_DATA")
    checkouts = [Path(__file__).parents[3], Path.cwd(), *Path.cwd().parents]
    for folder in [Path(named)] if named else [checkout / "data" for checkout in checkouts]:
        if (folder / "manifest.json").is_file() and (folder / "qcd").is_dir():
            return folder
    raise InputError(
        f"The bundled samples are not in {named or 'a data/ folder here'}. Clone the latentjets "
        "repository, and set LATENTJETS_DATA to its data/ folder."
    )


def cached(download: Download) -> Path:
    """Where a download is kept: in LATENTJETS_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("LATENTJETS_CACHE") or user_cache_path("latentjets"), download.name)


def locate(name: str, demo: str) -> list[Path]:
    """The files of a named data set, or none if there is no such name. Each job has its `demo`."""
    if name == "demo":
        return [DEMO / f"{demo}.parquet"]
    files = [cached(download) for download in DOWNLOADS.get(name, ())]
    if not all(file.is_file() for file in files):
        raise InputError(f"it has not been downloaded yet. Run: latentjets fetch {name}")
    return files


def fetch(name: str) -> list[Path]:
    """Download a public data set unless it is cached, check it, and return its files."""
    if name not in DOWNLOADS:
        raise InputError(f"There is no data set {name!r}. Choose from: {', '.join(DOWNLOADS)}.")
    for download in DOWNLOADS[name]:
        path = cached(download)
        if path.is_file() and _is_sound(path, download):
            continue
        try:
            with staged(path.parent) as scratch:
                _download(download, scratch / path.name)
        except (OSError, HTTPException) as error:
            raise InputError(
                f"{name}: the download from {download.url} failed ({error}). Try again, or save "
                f"the file yourself as {path}."
            ) from None
    return locate(name, "")


def _download(download: Download, path: Path) -> None:
    # Zenodo has refused the names that HTTP libraries give themselves.
    request = Request(download.url, headers={"User-Agent": f"latentjets/{__version__}"})
    with urlopen(request, timeout=60) as response, path.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        with tqdm.wrapattr(response, "read", size or None, desc=path.name, disable=None) as counted:
            shutil.copyfileobj(counted, file)
    if path.stat().st_size < size or not _is_sound(path, download):
        raise OSError("what arrived is not the whole published file")


def _is_sound(path: Path, download: Download) -> bool:
    with path.open("rb") as file:
        if download.md5 is None:
            return file.read(4) == b"root"
        return hashlib.file_digest(file, "md5").hexdigest() == download.md5
