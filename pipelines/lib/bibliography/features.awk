# Turns a paper's record into a row for mr-knn: "id terms feature…". The variable features lists the features' names.
# With labelled=1 it omits the papers that have no terms.
BEGIN {
  FS = OFS = "\t"
  feature_count = split(features, feature_names, ",")
}

# extract_names drops the id from each item of a list and, if the items are counted, the count.
function extract_names(list, counted,    items, n, i, name, result) {
  n = split(list, items, "[|]")
  for (i = 1; i <= n; i++) {
    name = substr(items[i], index(items[i], ":") + 1)
    if (counted) sub(/:[^:]*$/, "", name)
    result = result (i > 1 ? "|" : "") name
  }
  return result
}

function get_feature(name) {
  if (name == "title") return $2
  if (name == "authors") return extract_names($6, 1)
  if (name == "conference") return extract_names($7, 1)
  if (name == "citations") return $3
  return terms
}

labelled && $8 == "" { next }

{
  terms = extract_names($8, 0)
  row = $1 OFS terms
  # mr-knn takes an empty feature as missing. A common prefix prevents that, and changes no edit distance.
  for (feature = 1; feature <= feature_count; feature++) row = row OFS ":" get_feature(feature_names[feature])
  print row
}
