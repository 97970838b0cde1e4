# Turns sorted rows "name month count" into "name month count next-month next-count", for each two rows of one name.
BEGIN { FS = OFS = "\t" }

$1 "" == name { print previous_row, $2, $3 }
{ name = $1 ""; previous_row = $0 }
