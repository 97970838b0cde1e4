# Checks each row "kind month count name", and prints "month count name". It needs reject-row.awk.
# The variable skip is the number of lines to drop at the start of a file.
BEGIN {
  FS = OFS = "\t"
  is_first_split = ENVIRON["mapreduce_map_input_start"] + 0 == 0
}

is_first_split && NR <= skip || /^[ \t,;]*$/ { next }

{
  row = $0
  sub(/^ +/, "", row)
  sub(/ +$/, "", row)
  field_count = NF > 1 ? split(row, fields, / *\t */) : split(row, fields, /[ ,;]+/)
  for (i = 2; i <= field_count; i++) {
    if (fields[i] ~ /^"[^"]*"$/) fields[i] = substr(fields[i], 2, length(fields[i]) - 2)
  }
  while (field_count && fields[field_count] == "") field_count--

  if (field_count != 4 || fields[2] !~ /^[0-9][0-9][0-9][0-9](0[1-9]|1[0-2])$/ || fields[3] !~ /^[0-9]+$/) {
    hint = is_first_split && !has_rows ? " or, if it is a header or title, set -skip " NR : ""
    reject_row("a row is a kind, a month as YYYYMM, a whole count and a name; correct the row" hint)
  }
  has_rows = 1
  count = fields[3]
  while (count ~ /^0./) count = substr(count, 2)
  print fields[2], count, fields[4]
}
