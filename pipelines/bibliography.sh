#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=pipelines/lib/pagerank-iterations.sh
source "$library/pagerank-iterations.sh"
# shellcheck source=pipelines/lib/bibliography/checks.sh
source "$library/bibliography/checks.sh"
# shellcheck source=pipelines/lib/bibliography/features.sh
source "$library/bibliography/features.sh"

about 'Studies a citation network, whose -input has nodes "id type name number". Results: "papers" (a record for each),
"ranks" (PageRank), "summary" (the top paper by rank, and by citations), "keywords" (guessed from similar papers)
and "accuracy" (of those guesses, for several k).'
edges='' iterations=20 test='' k=5 features=title,authors,conference,citations weights=''
required edges path 'rows "id id": a paper and a paper that it cites, or its author, conference or term'
option iterations count 'iterations of PageRank'
option test path 'ids of the papers to guess keywords for (default: the first 15 that have terms)'
option k count 'how many of the nearest papers vote'
option features text 'the features in the distance, which may include keywords'
option weights text 'a weight for each feature, such as 2,1,1,0.5 (default: all 1)'
adapt_hints
start "$@"
check_features
guard_input "$input" "$edges" "$test"

programs=$library/bibliography
tables=$scratch/tables

# --- Part 1: a record for each paper ---

# A map-side join gives every task one table whole, so the nodes are split by type here.
split_nodes
read_test_ids

# Each edge becomes "paper type node".
classify='awk -f edges.awk | mr-join --left - types | mr-join --left -1 2 - types | awk -f links.awk'
job -input "$edges" -output "$work/links" \
  -file "$programs/edges.awk" -file "$programs/links.awk" -file "$tables/types" \
  -mapper "$classify"
if [ "$(counter bibliography 'bad edges')" -gt 0 ]; then report_bad_edge "$classify"; fi

# From here on a row is "paper part value…".
for type in author conf term; do
  job -input "$work/links" -output "$work/$type" -file "$tables/$type" \
    -mapper "mr-select --names paper,type,node --where type=$type | mr-join -1 3 - $type"
done

# The whole row is the key, so the copies of a repeated citation are adjacent.
job -input "$work/links" -output "$work/cites" -key-fields 3 \
  -mapper 'mr-select --names paper,type,node --where type=paper' \
  -reducer 'cut -f 1-3 | LC_ALL=C uniq'

job -input "$work/cites" -output "$work/cited" \
  -mapper 'mr-groupsum -k 3 -a count' \
  -reducer "mr-groupsum --sorted | mr-select --names paper,count --compute 'part=\"cited\"' -f paper,part,count"

store "$work/titles" <"$tables/paper"
total_order -input "$work/titles" -input "$work/author" -input "$work/conf" -input "$work/term" \
  -input "$work/cites" -input "$work/cited" -output "$output/papers" \
  -keys '-k1,1V -k1,1 -k3,3V' -group 2 -file "$programs/merge.awk" \
  -reducer 'awk -f merge.awk'

# --- Part 2: PageRank ---

# A title's row becomes a node without edges, as papers that neither cite nor are cited are nodes too.
job -input "$work/titles" -input "$work/cites" -output "$work/graph" \
  -mapper "mr-select --names paper,part,value --compute 'cited=part == \"paper\" ? value : \"\"' -f paper,cited |
    mr-pagerank graph map --adjacency --no-header --exact-ids --comments none" \
  -reducer 'mr-pagerank graph reduce'
run_pagerank_iterations "$work/graph" "$output/ranks" "$iterations" ''

# Each mapper sends only its two best papers.
job -input "$output/papers" -output "$output/summary" -reducers 1 \
  -side "$output/ranks#ranks" -file "$programs/best.awk" \
  -mapper 'cut -f 1,2,5 | mr-join - ranks | LC_ALL=C awk -f best.awk stage=map' \
  -reducer 'LC_ALL=C awk -f best.awk'

# --- Part 3: keywords from the nearest papers ---

extract_features="awk -v features=$features -f features.awk"
if [ -n "$test" ]; then
  job -input "$output/papers" -output "$work/tests" -file "$programs/features.awk" -file "$tables/tests" \
    -mapper "mr-join --semi - tests | $extract_features"
  fetch "$work/tests" | mr-join "$tables/tests" - >"$tables/queries"
else
  job -input "$output/papers" -output "$work/tests" -file "$programs/features.awk" -unchecked \
    -mapper "$extract_features labelled=1 | mr-sort -k1,1V --top 15"
  fetch "$work/tests" | mr-sort -k1,1V --top 15 >"$tables/queries"
fi

# One search, for the largest k, gives the neighbours for every k.
k_values=1,3,5,10,20,$k
job -input "$output/papers" -output "$work/nearest" -file "$programs/features.awk" -file "$tables/queries" -unchecked \
  -mapper "$extract_features labelled=1 | mr-knn map --metric edit ${weights:+--weights $weights} \
    --queries queries --query-label 2 --exclude-self --no-header --accuracy $k_values" \
  -reducer "mr-knn combine --accuracy $k_values"

total_order -input "$work/nearest" -output "$output/keywords" -keys -k1,1 -group 1 \
  -reducer "mr-knn reduce -k $k --vote --label-sep '|' --keep-unmatched | LC_ALL=C sed -e 's/%7C/|/g' -e 's/%25/%/g'"

# mr-knn does not count a test paper that has no terms of its own.
fetch "$work/nearest" | mr-sort -k1,1 | mr-knn reduce --accuracy "$k_values" --label-sep '|' |
  mr-groupsum -a sum:2,count,mean:2 | mr-sort -k1,1n >"$tables/accuracy"
store_result "$output/accuracy" <"$tables/accuracy"

finish papers ranks summary keywords accuracy
while read -r k_value correct_count paper_count _; do
  echo "k = $k_value: the guess is among the true terms of $correct_count of $paper_count papers"
done <"$tables/accuracy"
