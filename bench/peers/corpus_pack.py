"""Packs files as shards of JSON Lines: corpus_pack.py DIRECTORY COPIES < NUL-separated paths.

Each copy after the first has its letters rotated, so that it has the same duplicates but shares no words.
"""
import gzip
import os
import string
import sys

import orjson

SHARDS_PER_COPY = 8


def read_documents(paths):
    for path in paths:
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
            content = file.read()
        if b"\0" not in content and content.decode(errors="ignore").encode() == content:
            yield path, content


def make_rotation(distance):
    alphabets = string.ascii_lowercase, string.ascii_uppercase, string.digits
    rotated = "".join(alphabet[distance:] + alphabet[:distance] for alphabet in alphabets)
    return bytes.maketrans("".join(alphabets).encode(), rotated.encode())


directory, copy_count = sys.argv[1], int(sys.argv[2])
documents = list(read_documents(sys.stdin.read().split("\0")[:-1]))
os.mkdir(directory)
for copy in range(copy_count):
    rotation = make_rotation(copy)
    for shard in range(SHARDS_PER_COPY):
        with open(f"{directory}/part-{copy}{shard}.jsonl", "wb") as out:
            for path, content in documents[shard::SHARDS_PER_COPY]:
                out.write(orjson.dumps({"id": f"{copy}/{path}", "text": content.translate(rotation).decode()}) + b"\n")
