"""Which recordings belong together: the folds and groups that a table or a user names."""

import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from sedlab.datasets.gathering import Listing
from sedlab.datasets.sheets import key
from sedlab.errors import SedlabError


def given_folds(listings: list[Listing]) -> dict[int, tuple[str, ...]]:
    """The folds that a `fold` column gives."""
    fold_of: dict[str, int] = {}
    for listing in listings:
        if "fold" not in listing.rows:
            continue
        for line, name, fold in listing.rows[["filename", "fold"]].drop_duplicates().itertuples():
            if not re.fullmatch(r"[0-9]{1,6}", fold):
                raise SedlabError(f"{listing.table}, line {line}: the fold {fold!r} is not a whole number")
            if fold_of.setdefault(name, int(fold)) != int(fold):
                raise SedlabError(f"{listing.table}, line {line}: {name} is in two folds")
    numbers = sorted(set(fold_of.values()))
    return {number: tuple(name for name in fold_of if fold_of[name] == number) for number in numbers}


def grouped(listing: Listing, group: str | None) -> Listing:
    """With a `group` column: the one that the user names, or else the table's own groups or folds."""
    rows = listing.rows
    if group is None:
        by_fold = "fold" in rows and "group" not in rows
        return listing.with_columns(group="fold " + rows["fold"]) if by_fold else listing
    if group not in ("recording", "folder") and "(" not in group and key(group) in rows:
        groups = rows[key(group)].astype(str)
        if len(odd := rows[groups != groups.groupby(rows["filename"]).transform("first")]):
            raise SedlabError(
                f"{listing.table}, line {odd.index[0]}: the recording had another {group} before"
            )
        return listing.with_columns(group=groups)
    return listing.with_columns(group=rows["filename"].map(_group_of_name(group, listing.table)))


def _group_of_name(group: str, table: Path) -> Callable[[str], str]:
    if group == "recording":
        return str
    if group == "folder":
        return lambda name: str(PurePosixPath(name).parent)
    try:
        pattern = re.compile(group)
    except re.error as error:
        raise SedlabError(f"the group {group!r} is not a regular expression: {error}") from None
    if not pattern.groups:
        raise SedlabError(
            f"{table}: there is no column {group!r}; group by a column, by recording, by folder, "
            "or by a part of the name, in brackets, as in '^(.*?)_'"
        )

    def part_of(name: str) -> str:
        if not (match := pattern.search(name)):
            raise SedlabError(f"{table}: the group {group!r} does not match {name}")
        return match[1] or ""

    return part_of
