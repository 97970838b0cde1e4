# Turns rows "word doc count", sorted by word, into "word TAB (doc, count), (doc, count)…", in constant memory.
BEGIN { FS = "\t" }

NR > 1 && $1 "" == word { printf ", (%s, %s)", $2, $3; next }
{ printf "%s%s\t(%s, %s)", (NR > 1 ? "\n" : ""), $1, $2, $3; word = $1 "" }

END { if (NR) print "" }
