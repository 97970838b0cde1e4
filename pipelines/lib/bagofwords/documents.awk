# Turns sorted rows "doc word" into "doc word word…".
BEGIN { FS = "\t" }

NR == 1 || $1 "" != doc { printf "%s%s", (NR > 1 ? "\n" : ""), $1; doc = $1 "" }
{ printf "\t%s", $2 }

END { if (NR) print "" }
