"""Writes the Parquet fixtures in this directory: generate.py [pyarrow] [duckdb] [spark].

It needs pyarrow, and for those steps the duckdb command, or pyspark and Java. Each NAME.parquet or
NAME.VARIANT.parquet gets a NAME.jsonl: its rows as pyarrow reads them, formatted as docs/mr-parquet.md specifies.
"""

import datetime
import json
import random
import shutil
import subprocess
import sys
import tempfile
import uuid
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

DIRECTORY = Path(__file__).parent
NANOSECONDS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def format_instant(scalar):
    seconds, nanoseconds = divmod(scalar.value * NANOSECONDS_PER_UNIT[scalar.type.unit], 10**9)
    whole_seconds = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
    return whole_seconds.isoformat() + f".{nanoseconds:09}".rstrip("0").rstrip(".")


def format_object(members):
    return "{" + ",".join(f"{json.dumps(key, ensure_ascii=False)}:{format_json(value)}" for key, value in members) + "}"


def format_json(scalar):
    data_type = scalar.type
    if not scalar.is_valid:
        return "null"
    if pa.types.is_map(data_type):
        return format_object((str(entry[0].as_py()), entry[1]) for entry in scalar.values)
    if pa.types.is_struct(data_type):
        return format_object(scalar.items())
    if isinstance(scalar, pa.ListScalar):
        return "[" + ",".join(map(format_json, scalar.values)) + "]"
    if pa.types.is_timestamp(data_type):
        return json.dumps(format_instant(scalar) + ("+00:00" if data_type.tz else ""))
    if pa.types.is_time(data_type):
        return json.dumps(format_instant(scalar).partition("T")[2])
    if pa.types.is_floating(data_type):
        number = data_type.to_pandas_dtype()(scalar.as_py())
        text = np.format_float_positional(number, trim="-").replace("nan", "NaN")
        return text if np.isfinite(number) else json.dumps(text)
    value = scalar.as_py()
    if isinstance(data_type, pa.JsonType):
        return json.dumps(json.loads(value), separators=(",", ":"))
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return json.dumps(value.hex())
    return json.dumps(value, ensure_ascii=False, default=str)


def write_expected_rows(path):
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True).read()
    rows = (zip(table.column_names, values) for values in zip(*table.columns))
    expected_path = path.with_name(path.name.partition(".")[0] + ".jsonl")
    expected_path.write_text("".join(format_object(row) + "\n" for row in rows))


def write_pyarrow_table(name, columns, **options):
    pq.write_table(pa.table(columns), DIRECTORY / name, store_schema=False, write_statistics=False, **options)
    write_expected_rows(DIRECTORY / name)


def make_type_columns():
    """Returns the extreme values of each scalar type."""
    columns = {}
    for bits in (8, 16, 32, 64):
        columns[f"int{bits}"] = pa.array([-(2 ** (bits - 1)), 2 ** (bits - 1) - 1, -1, 0, None], f"int{bits}")
        columns[f"uint{bits}"] = pa.array([0, 2**bits - 1, 2 ** (bits - 1), 1, None], f"uint{bits}")
    for precision, scale in ((9, 2), (18, 18), (19, 0), (38, 10), (76, 5)):
        largest = Decimal((0, (9,) * precision, -scale))
        values = [largest, largest.copy_negate(), Decimal((1, (5,), -scale)), Decimal(0), None]
        decimal_type = (pa.decimal128 if precision <= 38 else pa.decimal256)(precision, scale)
        columns[f"decimal{precision}"] = pa.array(values, decimal_type)
    for unit in ("ms", "us", "ns"):
        ticks = [-1, 0, 1_700_000_000_500 * 10**6 // NANOSECONDS_PER_UNIT[unit], 1, None]
        columns[f"local_{unit}"] = pa.array(ticks, pa.timestamp(unit))
        columns[f"utc_{unit}"] = pa.array(ticks, pa.timestamp(unit, "UTC"))
        time_type = (pa.time32 if unit == "ms" else pa.time64)(unit)
        last_tick = 86_400 * 10**9 // NANOSECONDS_PER_UNIT[unit] - 1
        columns[f"time_{unit}"] = pa.array([0, 1, last_tick, 1000, None], time_type)
    dates = [datetime.date.min, datetime.date.max, datetime.date(1969, 12, 31), datetime.date(2024, 2, 29), None]
    return columns | {
        "date": pa.array(dates),
        "boolean": pa.array([True, False, None, True, True]),
        "half": pa.array(np.array([0.1, -65504, 6e-8, np.inf, 0.25], np.float16)),
        "float": pa.array([0.1, 16777216, 1e-7, float("nan"), None], "float32"),
        "double": pa.array([0.1 + 0.2, 1e21, -1.5e-9, float("-inf"), None]),
        "string": pa.array(["", 'a\tb\n"c"\\\r', "007", "é\u0001😀", None]),
        "binary": pa.array([b"", b"\xff\x00", b"\t\n", b"text", None]),
        "fixed": pa.array([b"ab", b"\x00\xff", b"\t\n", b"cd", None], pa.binary(2)),
        "uuid": pa.array([uuid.UUID(int=7**i).bytes for i in (0, 20, 40, 45)] + [None], pa.uuid()),
        "json": pa.array(['{"a":\n[1, 2]}', '"a\\tb"', "null", "1.5", None], pa.json_()),
        "nothing": pa.nulls(5),
    }


def make_random_columns():
    """Returns flat and nested columns, with nulls and empty values at every level."""
    rng = random.Random(16)

    def make_value(data_type):
        if rng.random() < 0.15:
            return None
        if pa.types.is_map(data_type):
            return [(key, make_value(data_type.item_type)) for key in range(rng.randrange(3))]
        if pa.types.is_struct(data_type):
            return {member.name: make_value(member.type) for member in data_type}
        if pa.types.is_list(data_type):
            return [make_value(data_type.value_type) for _ in range(rng.randrange(4))]
        if pa.types.is_string(data_type):
            return rng.choice(["", "shared prefix ", "\t", '"\n']) + "x" * rng.randrange(4)
        return rng.random() < 0.5 if pa.types.is_boolean(data_type) else rng.randrange(-99, 1000)

    point = pa.struct({"x": pa.int32(), "tags": pa.list_(pa.string())})
    data_types = dict.fromkeys(["dictionary", "plain", "lengths", "prefixes"], pa.string()) | {
        "deltas32": pa.int32(), "deltas64": pa.int64(), "split": pa.float64(), "flag": pa.bool_(),
        "matrix": pa.list_(pa.list_(pa.int64())), "points": pa.list_(point), "lookup": pa.map_(pa.int32(), point),
        "req": pa.struct({"path": pa.string(), "origin": point}),
    }
    return {name: pa.array([make_value(t) for _ in range(60)], t) for name, t in data_types.items()}


def write_with_pyarrow():
    write_pyarrow_table("pyarrow-types.parquet", make_type_columns())
    encodings = {
        "lengths": "DELTA_LENGTH_BYTE_ARRAY", "prefixes": "DELTA_BYTE_ARRAY", "split": "BYTE_STREAM_SPLIT",
        "deltas32": "DELTA_BINARY_PACKED", "deltas64": "DELTA_BINARY_PACKED",
    }
    codecs = {"dictionary": "gzip", "plain": "brotli", "lengths": "zstd", "prefixes": "lz4", "flag": "snappy"}
    for version in (1, 2):
        write_pyarrow_table(
            f"pyarrow-pages.v{version}.parquet", make_random_columns(), data_page_version=f"{version}.0",
            use_dictionary=["dictionary", "req.path", "points.list.element.x"], column_encoding=encodings,
            compression=codecs, row_group_size=45, data_page_size=40, write_batch_size=13,
            dictionary_pagesize_limit=60, write_page_checksum=version == 2,
        )


def write_with_duckdb():
    rows = """SELECT i::USMALLINT AS small, (i * -1.25)::DECIMAL(5,2) AS decimal32,
        (i * 1e9)::DECIMAL(18,3) AS decimal64, (i * -1e20)::DECIMAL(30,1) AS decimal128,
        md5(i::TEXT)::UUID AS id, 'name ' || i AS name, (i / 4)::FLOAT AS ratio,
        ['low', 'high'][i % 3]::ENUM('low', 'high') AS level, DATE '2024-02-27' + i::INT AS day,
        TIMESTAMPTZ '2024-01-01 00:00:00.5+01' + to_hours(i) AS instant, json_object('i', i) AS document,
        range(i % 3) AS list, MAP {'key': i} AS map, {'path': '/' || i % 2, 'bytes': nullif(i, 3)} AS req
        FROM range(12) AS t(i)"""
    special_values = """SELECT INTERVAL '14 months 3 days 4.5 seconds' AS duration, 'infinity'::DATE AS day,
        '-infinity'::TIMESTAMP AS instant, DATE '0044-03-15 (BC)' AS ancient, 1::VARIANT AS anything"""
    script = f"""COPY ({rows}) TO 'duckdb.v1.parquet';
        COPY ({rows}) TO 'duckdb.v2.parquet' (PARQUET_VERSION V2, COMPRESSION zstd);
        COPY ({special_values}) TO 'special-values.parquet'"""
    subprocess.run(["duckdb", "-c", script], cwd=DIRECTORY, check=True)
    for version in (1, 2):
        write_expected_rows(DIRECTORY / f"duckdb.v{version}.parquet")


def write_with_spark():
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").config("spark.sql.session.timeZone", "UTC").getOrCreate()
    rows = spark.range(6).selectExpr(
        "id", "cast(id * -1.25 AS DECIMAL(5,2)) AS price", "timestamp_micros(id * 400000000123456 - 1) AS instant",
        "sequence(0, id) AS numbers", "array(nullif(id, 2), 7) AS sparse", "array(array(id), array(1, 2)) AS matrix",
        "array(named_struct('x', id)) AS points", "map('key', id) AS lookup",
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name, is_legacy, codec in (("spark", "false", "snappy"), ("spark.legacy", "true", "lz4")):
            spark.conf.set("spark.sql.parquet.writeLegacyFormat", is_legacy)
            rows.write.parquet(f"{scratch}/{name}", compression=codec)
            shutil.copy(next(Path(scratch, name).glob("part-*")), DIRECTORY / f"{name}.parquet")
            write_expected_rows(DIRECTORY / f"{name}.parquet")
    cities = spark.sql("SELECT * FROM VALUES (1, 2024, 'Lima'), (2, 2025, 'a/b=c'), (3, 2025, NULL) t(id, year, city)")
    cities.write.partitionBy("year", "city").parquet(str(DIRECTORY / "spark-partitioned"), mode="overwrite")


if __name__ == "__main__":
    steps = {"pyarrow": write_with_pyarrow, "duckdb": write_with_duckdb, "spark": write_with_spark}
    for step in sys.argv[1:] or steps:
        steps[step]()
