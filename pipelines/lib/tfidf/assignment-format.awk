# Turns "word file n N m" into "word;file TAB n;N;m".
BEGIN { FS = OFS = "\t" }

{ print $1 ";" $2, $3 ";" $4 ";" $5 }
