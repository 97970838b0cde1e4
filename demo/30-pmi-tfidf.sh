#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/../testdata/samples"
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

echo
echo '== Words that share lines: pmi.sh -input book.txt -threshold 2'
../../pipelines/pmi.sh -input book.txt -output "$results/pmi" -threshold 2

echo
echo '== What sets each book apart: tfidf.sh -input books'
../../pipelines/tfidf.sh -input books -output "$results/tfidf"
