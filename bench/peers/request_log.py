"""The jobs on the request log, in Polars: request_log.py group-csv|group-jsonl|filter-csv FILE."""

import sys

import polars as pl

job, path = sys.argv[1:]


def scan_csv():
    # Columns that a job only copies are strings, which spares Polars parsing and printing them.
    schema = dict.fromkeys(["id", "time", "user", "path", "status", "bytes", "price", "comment"], pl.String)
    return pl.scan_csv(path, schema=schema | {"bytes": pl.Int64})


def scan_jsonl():
    schema = {"req": pl.Struct({"path": pl.String, "bytes": pl.Int64})}
    return pl.scan_ndjson(path, schema=schema).unnest("req")


if job == "filter-csv":
    scan_csv().filter(pl.col("bytes") >= 50000).sink_csv(sys.stdout.buffer)
else:
    rows = {"group-csv": scan_csv, "group-jsonl": scan_jsonl}[job]()
    groups = rows.group_by("path").agg(pl.len(), pl.col("bytes").sum()).sort("path")
    groups.sink_csv(sys.stdout.buffer, separator="\t", include_header=False, quote_style="never")
