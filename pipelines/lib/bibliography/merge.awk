# Merges each paper's sorted rows "paper part value…" into its record.
# Lists are divided by "|", which is written %7C within an item, as "%" is %25 and an id's ":" is %3A.
BEGIN { FS = OFS = "\t" }

function escape_item(text) {
  if (plain) return text
  gsub(/%/, "%25", text)
  gsub(/[|]/, "%7C", text)
  return text
}

function print_record() {
  if (paper != "") print paper, title, list["paper"], cites, cited, list["author"], list["conf"], list["term"]
}

$1 "" != paper { print_record(); paper = $1 ""; cites = cited = 0; split("", list) }
$0 "" == last { next } # an edge that was given twice
{ last = $0 "" }

$2 == "title" { title = $3; next }
$2 == "cited" { cited = $3; next }

{
  plain = !index($0, "%") && !index($0, "|") # the usual case, in which gsub would dominate the time
  item = escape_item($3)
  if (index(item, ":")) gsub(/:/, "%3A", item)
  if ($2 == "paper") cites++
  else item = item ":" escape_item($4) ($2 == "term" ? "" : ":" $5)
  list[$2] = (list[$2] == "" ? "" : list[$2] "|") item
}

END { print_record() }
