# shellcheck shell=bash
# PageRank as MapReduce jobs, for pagerank.sh and bibliography.sh.
# shellcheck disable=SC2154 # start sets work.

# The counters of the last job, as flags of the next iteration's reducer.
_get_graph_flags() {
  local name
  for name in node-count dangling-nodes dangling-mass personalized; do
    printf ' --%s %s' "$name" "$(counter mr-pagerank "$name")"
  done
}

# run_pagerank_iterations STATE RESULT ITERATIONS FLAGS [options of job]
# Runs one job per iteration on STATE, which must be the output of the last job, and writes "node rank" to RESULT,
# highest first. FLAGS go to each iteration's reducer.
run_pagerank_iterations() {
  local state=$1 result=$2 rounds=$3 flags=$4 round
  shift 4
  for ((round = 1; round <= rounds; round++)); do
    if [ "$round" -eq "$rounds" ]; then flags="$flags --last"; fi
    # The mapper sums in memory, which leaves nothing for a combiner to do.
    job -input "$state" -output "$work/round-$round" "$@" \
      -mapper "mr-pagerank round map --node-count $(counter mr-pagerank node-count)" \
      -reducer "mr-pagerank round reduce$(_get_graph_flags) $flags"
    is_work_kept || remove "$state"
    state=$work/round-$round
  done
  total_order -input "$state" -output "$result" -keys '-k2,2nr -k1,1'
}
