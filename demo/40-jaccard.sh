#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../testdata/samples"

echo
echo '== Lines that are nearly the same: mr-jaccard --threshold 0.7 notices.txt'
mr-jaccard --threshold 0.7 notices.txt

echo
echo '== The text without them: mr-jaccard --dedup --print kept --threshold 0.7 notices.txt'
mr-jaccard --dedup --print kept --threshold 0.7 notices.txt

echo
echo '== The naive join against the prefix filter: setsim.sh -input notices.txt -threshold 0.7'
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
../../pipelines/setsim.sh -input notices.txt -output "$results/similar" -threshold 0.7

echo
echo '== Shards of JSON Lines without their near duplicates, as MapReduce jobs: dedup.sh -input shards -ngram 5'
../../pipelines/dedup.sh -input shards -output "$results/clean" -ngram 5
