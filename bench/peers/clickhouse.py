"""Prints the rows of a ClickHouse query: clickhouse.py FORMAT SQL."""

import sys

import chdb

output_format, sql = sys.argv[1:]
# ClickHouse writes to the file itself, which is faster than passing the result through Python.
chdb.query(f"{sql} INTO OUTFILE '/dev/stdout' APPEND FORMAT {output_format}")
