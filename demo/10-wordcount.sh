#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

echo
echo '== A Streaming job: mr-run -input book.txt -output job -mapper mr-tokenize -reducer mr-groupsum -numReduceTasks 2'
mr-run -input "$root/testdata/samples/book.txt" -output job -mapper mr-tokenize -reducer mr-groupsum -numReduceTasks 2 2>&1
ls job

echo
echo '== pipelines/wordcount.sh -input book.txt -output words -ranked'
"$root/pipelines/wordcount.sh" -input "$root/testdata/samples/book.txt" -output words -ranked
