"""Removes near duplicates approximately, by MinHash LSH over 5-word shingles.

corpus_minhash.py dedup DIRECTORY prints the kept records. The signatures are computed on all cores.
corpus_minhash.py audit DIRECTORY EXACT compares its drops with those of EXACT, which has the exactly kept records.
"""
import glob
import multiprocessing
import re
import sys

import orjson
from rensa import RMinHash, RMinHashLSH

THRESHOLD, PERMUTATIONS, BANDS, WIDTH = 0.8, 128, 16, 5


def list_shingles(line):
    words = re.findall(r"[^\W_]+", orjson.loads(line)["text"].lower())
    return list(map(" ".join, zip(*(words[i:] for i in range(WIDTH))))) or [" ".join(words)]


def compute_signatures(path):
    signatures = []
    for line in open(path, "rb"):
        signatures.append(RMinHash(PERMUTATIONS, 1))
        signatures[-1].update(list_shingles(line))
    return signatures


def classify_lines(directory):
    """Yields each line with the indexes, among the kept lines, of those that the index returns for it."""
    paths = sorted(glob.glob(directory + "/*"))
    index, kept_count = RMinHashLSH(THRESHOLD, PERMUTATIONS, BANDS), 0
    with multiprocessing.get_context("fork").Pool() as pool:
        for path, signatures in zip(paths, pool.imap(compute_signatures, paths)):
            for line, signature in zip(open(path, "rb"), signatures):
                matches = index.query(signature)
                if not matches:
                    index.insert(kept_count, signature)
                    kept_count += 1
                yield line, matches


def print_kept(directory):
    for line, matches in classify_lines(directory):
        if not matches:
            sys.stdout.buffer.write(line)


def compute_similarity(line, other_line):
    shingles, other_shingles = set(list_shingles(line)), set(list_shingles(other_line))
    return len(shingles & other_shingles) / len(shingles | other_shingles)


def audit_drops(directory, exact_path):
    """Counts the drops that are under the threshold. Fails if the exact result drops much that MinHash keeps."""
    exact_kept = set(map(hash, open(exact_path, "rb")))
    kept, drop_count, wrong_count, exact_count, missed_count = [], 0, 0, 0, 0
    for line, matches in classify_lines(directory):
        is_exact_drop = hash(line) not in exact_kept
        exact_count += is_exact_drop
        if matches:
            drop_count += 1
            wrong_count += all(compute_similarity(line, kept[match]) < THRESHOLD for match in matches)
        else:
            kept.append(line)
            missed_count += is_exact_drop
    print(f"MinHash drops {drop_count} documents, {wrong_count} of them under the threshold; "
          f"mr-jaccard drops {exact_count}, of which MinHash keeps {missed_count}", file=sys.stderr)
    if missed_count > exact_count / 20 or exact_count < 0.95 * (drop_count - wrong_count):
        sys.exit("the two results differ by over 5% of the true duplicates")


{"dedup": print_kept, "audit": audit_drops}[sys.argv[1]](*sys.argv[2:])
