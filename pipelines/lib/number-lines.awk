# Prepends each line's number in the whole input. The variable lines_before is what lines-before.awk printed.
{ printf "%.0f\t%s\n", lines_before + NR, $0 }
