"""Reads every CSV file of a folder with pandas, and prints their rows as JSON, by the files' names."""

import json
import sys
from pathlib import Path

import pandas


def rows(path):
    table = pandas.read_csv(path)
    assert isinstance(table.index, pandas.RangeIndex), f"{path} has more cells than titles"
    return table.astype(object).where(table.notna(), None).to_dict("records")


if __name__ == "__main__":
    print(json.dumps({path.name: rows(path) for path in Path(sys.argv[1]).glob("*.csv")}))
