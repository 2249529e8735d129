"""The spreadsheets of an estimate: the validation sample, out and back again, and the list of authors."""

import re
from collections.abc import Sequence
from pathlib import Path

from healthposts.data.columns import name_key
from healthposts.data.formats import iter_rows, reader_for
from healthposts.data.source import Source, listing
from healthposts.labelling import sheets
from healthposts.labelling.cells import as_text
from healthposts.posts import Post, plain_form
from healthposts.prompting import load_task
from healthposts.storage import fingerprint
from healthposts.studies.flu_ve.cohort import Author, ByTask
from healthposts.studies.flu_ve.filters import TASKS
from healthposts.studies.flu_ve.validation import Entry

COLUMNS = ("id", "task", "date", "text", "label", "stratum", "stratum_size")
READ_BACK = ("id", "label", "stratum", "stratum_size")
_STRATUM = re.compile(r"(\d+) of (\d+)")
_COUNT = re.compile(r"([1-9]\d*|[1-9]\d{0,2}(?:[.,' ]\d{3})+)(?:[.,]0{1,2})?")


def write_sheet(entries: Sequence[Entry], folder: Path) -> Path | None:
    """Write the sample with an empty `label` column. It names no author, and gives no prediction to sway the reader.

    The file is named after its rows and never replaced, so a rerun cannot wipe out a person's labels.
    """
    if not entries:
        return None
    rows = [(_key(e.task, e.post), e.task, e.post.date, e.post.text, "", e.stratum, e.stratum_size) for e in entries]
    path = folder / f"validation-{fingerprint(rows)[:8]}.csv"
    return sheets.write_sheet(path, COLUMNS, (list(map(as_text, row)) for row in rows))


def read_sheet(path: str | Path, picked: ByTask) -> list[Entry]:
    """A filled-in sheet, matched to the posts that it came from. Its text and dates are not read back."""
    source = Source(Path(path).expanduser())
    posts = {_key(task, post): (task, post) for task in TASKS for post in picked[task]}
    spellings = {task: {name_key(label): label for label in load_task(task).labels} for task in TASKS}
    entries: dict[str, Entry] = {}
    for place, row in iter_rows(source, reader_for(source.path)):
        cells = {name_key(name): as_text(cell).strip() for name, cell in row.items()}
        if absent := [name for name in READ_BACK if name_key(name) not in cells]:
            raise source.error(f"it lacks the validation sheet's columns {listing(absent)}.", place)
        key, label, stratum, size = (plain_form(cells[name_key(name)]) for name in READ_BACK)
        if key not in posts:
            raise source.error(
                f"no post of this season has the id {key!r}. Give the table and season that the sheet was made from, "
                "or delete the row if its post is gone.",
                place,
            )
        task, post = posts[key]
        if label and name_key(label) not in spellings[task]:
            known = ", ".join(spellings[task].values())
            raise source.error(f"{cells['label']!r} is not a label of {task}. Use {known}, or leave it empty.", place)
        if not (_STRATUM.fullmatch(stratum) and (count := _COUNT.fullmatch(size))):
            raise source.error("its stratum or stratum_size is not as it was written. They weight the sample.", place)
        entry = Entry(task, post, stratum, int(re.sub(r"\D", "", count[1])), spellings[task].get(name_key(label)))
        if entries.setdefault(key, entry) != entry:
            raise source.error(f"the id {key} is there twice, and the rows differ. Keep one.", place)
    _check_strata(list(entries.values()), source)
    return list(entries.values())


def write_authors(authors: Sequence[Author], folder: Path) -> None:
    """A row per author, for an analysis of the user's own. An earlier run's list is removed, even if there are none."""
    path = folder / "authors.csv"
    path.unlink(missing_ok=True)
    if not authors:
        return
    header = ("author", "test_date", "result", "vaccination", "counted", *authors[0].test_post.extra)
    rows = [(a.name, a.tested, a.result, a.status, a.counted, *a.test_post.extra.values()) for a in authors]
    sheets.write_sheet(path, header, (list(map(as_text, row)) for row in rows))


def _key(task: str, post: Post) -> str:
    """An id that survives a spreadsheet, and a new export with other ids, spacing or order."""
    return f"{task.removeprefix('flu_')}-{fingerprint([post.author, post.date, plain_form(post.text)])[:12]}"


def _check_strata(entries: Sequence[Entry], source: Source) -> None:
    """Rows may be missing, but not a whole stratum: nothing would stand for its authors."""
    for task in TASKS:
        strata = {(entry.stratum, entry.stratum_size) for entry in entries if entry.task == task}
        names = sorted(name for name, _ in strata)
        if not names or names != sorted(f"{number} of {len(names)}" for number in range(1, len(names) + 1)):
            raise source.error(
                f"the strata of {task} are incomplete, or have more than one size: {listing(names) or 'none'}. "
                "Keep the rows of one sheet, also those without a label."
            )
