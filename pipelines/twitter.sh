#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=pipelines/lib/shuffles.sh
source "$library/shuffles.sh"

about 'Finds the hashtags that were used most, and rose most, in rows of "hashtag YYYYMM count name".
Results: top-row, top-tag, top-rise and top-monthly-rise.'
from='' to='' skip=0
option from text "the month that top-rise starts in, as YYYYMM (default: the input's first)"
option to text "the month that it ends in (default: the input's last)"
option skip whole 'header or title lines at the start of each file'
adapt_hints
start "$@"

month_pattern='^[0-9][0-9][0-9][0-9](0[1-9]|1[0-2])$'
for month in "$from" "$to"; do
  [[ -z $month || $month =~ $month_pattern ]] || usage_error "-from and -to are months such as 200910, not '$month'"
done
[[ -z $from || -z $to ]] || ((10#$from <= 10#$to)) || usage_error "-from $from is after -to $to; swap them"
guard_input "$input"

# Check the input once. Every later job reads rows of "month count name".
job -input "$input" -output "$work/rows" -file "$library/reject-row.awk" -file "$library/twitter/rows.awk" \
  -mapper "LC_ALL=C awk -v skip=$skip -f reject-row.awk -f rows.awk"

# --- top-row: each mapper sends only its own top row to the one reducer ---

job -input "$work/rows" -output "$output/top-row" -reducers 1 \
  -in-mapper-combiner 'mr-sort -k2,2nr -k3,3 -k1,1 --top 1' \
  -reducer 'mr-sort -k2,2nr -k3,3 -k1,1 --top 1'

# --- top-tag: each reducer keeps its own top row, and the script selects among those ---

# The number of those rows depends on the number of reducers, so the job states it, and -check does not vary it.
job -input "$work/rows" -output "$work/top-tag" -reducers "$reducers" \
  -mapper 'mr-select --names month,count,name -f name,count' \
  -in-mapper-combiner 'mr-groupsum -a sum:2' \
  -reducer 'mr-groupsum --sorted -a sum:2 | mr-sort -k2,2nr -k1,1 --top 1'
fetch "$work/top-tag" | mr-sort -k2,2nr -k1,1 --top 1 | store_result "$output/top-tag"

# --- top-rise: the same for a rise, which is the first field until the selection is done ---

if [ -z "$from" ] || [ -z "$to" ]; then
  job -input "$work/rows" -output "$work/months" -unchecked -mapper 'mr-groupsum -a count'
  fetch "$work/months" | cut -f 1 | mr-sort -u >"$scratch/months"
  from=${from:-$(head -n 1 "$scratch/months")}
  to=${to:-$(tail -n 1 "$scratch/months")}
fi
from=$((10#0$from)) to=$((10#0$to)) # as decimal numbers, which are 0 for an empty input

job -input "$work/rows" -output "$work/top-rise" -reducers "$reducers" \
  -mapper "mr-select --names month,count,name --filter 'month in [$from, $to]' \
    --compute 'before=month == $from ? count : 0' --compute 'after=month == $to ? count : 0' -f name,before,after" \
  -in-mapper-combiner 'mr-groupsum -a sum:2,sum:3' \
  -reducer 'mr-groupsum --sorted -a sum:2,sum:3 |
    mr-select --names name,before,after --filter "before > 0 and after > 0" \
      --compute "rise=after - before" -f rise,name,before,after |
    mr-sort -k1,1nr -k2,2 --top 1'
fetch "$work/top-rise" | mr-sort -k1,1nr -k2,2 --top 1 | cut -f 2- | store_result "$output/top-rise"

# --- top-monthly-rise: a secondary sort orders a name's months, so the reducer needs only the previous row ---

job -input "$work/rows" -output "$work/top-monthly-rise" -reducers "$reducers" \
  -key-fields 2 -partition-by -k1,1 -file "$library/twitter/adjacent-months.awk" \
  -mapper 'mr-select --names month,count,name -f name,month,count' \
  -in-mapper-combiner 'mr-groupsum -k 1,2 -a sum:3' \
  -reducer 'mr-groupsum --sorted -k 1,2 -a sum:3 | LC_ALL=C awk -f adjacent-months.awk |
    mr-select --names name,month,count,next_month,next_count \
      --filter "next_month == (month % 100 == 12 ? month - 11 + 100 : month + 1)" \
      --compute "rise=next_count - count" -f rise,1-5 |
    mr-sort -k1,1nr -k2,2 -k3,3 --top 1'
fetch "$work/top-monthly-rise" | mr-sort -k1,1nr -k2,2 -k3,3 --top 1 | cut -f 2- |
  store_result "$output/top-monthly-rise"

print_shuffles
finish top-row top-tag top-rise top-monthly-rise
