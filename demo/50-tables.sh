#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp "$root"/testdata/samples/{bank.csv,sectors.csv,book.txt,hashtags.tsv,docword.txt,vocab.txt} .

show() {
  printf '\n== %s\n' "$1"
  PATH=$root/pipelines:$PATH bash -o pipefail -c "$1"
}

show "mr-join -H -i -k job bank.csv sectors.csv | mr-select -H -f sector,job,balance --where 'balance>=500'"
show "mr-index build -o book.idx book.txt && mr-index search --top 3 book.idx 'the keeper at dusk'"
show 'bank.sh -input bank.csv -output bank'
show 'twitter.sh -input hashtags.tsv -from 200910 -to 200912 -output twitter'
show 'bagofwords.sh -input docword.txt -vocab vocab.txt -word Car -output words'
