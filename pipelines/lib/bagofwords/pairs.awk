# Prints "a b 1" for each two words of a row "doc word word…", in their order there.
BEGIN { FS = OFS = "\t" }

{ for (a = 2; a < NF; a++) for (b = a + 1; b <= NF; b++) print $a, $b, 1 }
