#!/usr/bin/env bash
# shellcheck source=pipelines/lib.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"
# shellcheck source=pipelines/lib/shuffles.sh
source "$library/shuffles.sh"
# shellcheck source=pipelines/lib/bank/header.sh
source "$library/bank/header.sh"

about 'Summarises a table of clients whose header names job, marital, education, balance and loan.
Results: jobs, balance-by-education, loans-by-marital, balance-bands and people-by-education.'
skip=0
option skip whole 'title lines above the header'
adapt_hints
start "$@"
guard_input "$input"

# Only a file's first split has the header, so every mapper gets a copy.
read_header
select_clients="mr-select $format_flags --header-from head.txt --trim --compose --lower job,marital,education,loan"

# A count is a sum of ones, as in word count.
job -input "$input" -output "$output/jobs" -file "$scratch/head.txt" \
  -mapper "$select_clients --compute one=1 -f job,one" \
  -in-mapper-combiner 'mr-groupsum -a sum:2' \
  -reducer 'mr-groupsum --sorted -a sum:2'

# A mean of means is not the mean, so the shuffle carries a sum and a count. A missing balance is in neither.
job -input "$input" -output "$output/balance-by-education" -file "$scratch/head.txt" \
  -mapper "$select_clients --compute 'is_known=number(balance) == nil ? 0 : 1' -f education,balance,is_known" \
  -in-mapper-combiner 'mr-groupsum -a sum:2,sum:3' \
  -reducer 'mr-groupsum --sorted -a sum:2,sum:3 |
    mr-select --names education,total,clients --compute "mean=round(total / clients)" -f education,mean'

# A percentage is the mean of ones and zeros.
job -input "$input" -output "$output/loans-by-marital" -file "$scratch/head.txt" \
  -mapper "$select_clients --filter 'loan in [\"yes\", \"no\"] or error(\"a loan is yes or no; correct the row\")' \
    --compute 'has_loan=loan == \"yes\" ? 1 : 0' --compute one=1 -f marital,has_loan,one" \
  -in-mapper-combiner 'mr-groupsum -a sum:2,sum:3' \
  -reducer "mr-groupsum --sorted -a sum:2,sum:3 | mr-select --names marital,loans,clients \
    --compute 'percentage=concat(round(100 * loans / clients), \"%\")' -f marital,percentage"

job -input "$input" -output "$output/balance-bands" -file "$scratch/head.txt" \
  -mapper "$select_clients --filter 'number(balance) != nil' \
    --bin 'balance:Low<=500,Medium<=1500,High' --compute one=1 -f balance,one" \
  -in-mapper-combiner 'mr-groupsum -a sum:2' \
  -reducer 'mr-groupsum --sorted -a sum:2'

# A secondary sort: the balance is part of the key, so a reducer has only to print its input.
total_order -input "$input" -output "$output/people-by-education" -file "$scratch/head.txt" -keys '-k1,1 -k2,2nr' \
  -mapper "$select_clients -f education,balance,job,marital,loan"

print_shuffles
finish jobs balance-by-education loans-by-marital balance-bands people-by-education
