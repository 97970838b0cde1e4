# Prints "from to line" for each edge, which is split at TABs or else at blanks. Any other row gets empty ids.
BEGIN { OFS = "\t" }

{ sub(/[ \t\r]+$/, "") }
NR == 1 && index($0, "\357\273\277") == 1 { $0 = substr($0, length("\357\273\277") + 1) }
$0 == "" || /^#/ { next }

{
  if (split($0, ids, index($0, "\t") ? "\t" : " ") == 2) print ids[1], ids[2], NR
  else print "", "", NR
}
