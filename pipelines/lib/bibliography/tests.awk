# Prints "id file:line" for the first field of each row of $FILE.
BEGIN { FS = OFS = "\t" }

NR == 1 { sub(/^\357\273\277/, "") }
{ gsub(/^ +|[ \r]+$/, "") }
$1 != "" && !/^#/ { print $1, ENVIRON["FILE"] ":" NR }
