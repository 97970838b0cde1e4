# shellcheck shell=bash
# The options of bibliography.sh that define the distance between two papers.
# shellcheck disable=SC2154 # bibliography.sh sets features and weights.

# check_features: fails unless $features lists distinct names and $weights is empty or has a weight for each.
check_features() {
  local name='(title|authors|conference|citations|keywords)' weight='([0-9]+\.?[0-9]*|\.[0-9]+)' feature
  local names_pattern="^$name(,$name)*\$" weights_pattern="^$weight(,$weight)*\$"
  [[ $features =~ $names_pattern ]] ||
    usage_error "-features is a list of title, authors, conference, citations and keywords, not '$features'"
  for feature in ${features//,/ }; do
    [[ $features != *"$feature"*"$feature"* ]] || usage_error "-features has $feature twice; use -weights instead"
  done
  [ -n "$weights" ] || return 0
  [[ $weights =~ $weights_pattern ]] ||
    usage_error "-weights is a list of non-negative decimal numbers such as 2,0.5, not '$weights'"
  [ "${weights//[^,]/}" = "${features//[^,]/}" ] ||
    usage_error "-weights $weights does not have one number for each of -features $features"
  [[ $weights == *[1-9]* ]] || usage_error '-weights needs a number above 0'
}
