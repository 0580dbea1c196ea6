"""Reads job files through `mete convert`."""

from harness import mete
from replaying import rows_of


def converted(*arguments, **options):
    return rows_of(mete("convert", "--to", "csv", *arguments, **options).stdout)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def seconds_of(rows, amount="cpus"):
    return sum(int(row[amount] or 0) * int(row["runtime"] or 0) for row in rows)
