# Checks each row "doc word-number count", and appends its position: "file split-offset line".
# It needs input-file.awk and reject-row.awk, and the variables word_count and file_count.
BEGIN {
  split_offset = ENVIRON["mapreduce_map_input_start"] + 0
  position_prefix = sprintf("%s\t%.0f", (file_count > 1 ? get_input_file() : ""), split_offset)
}

{
  row = $0
  gsub(/[,;]/, " ", row)
  field_count = split(row, fields, " ")
}

field_count == 0 { next }

# The totals of documents, words and rows. With tiny splits they are not all in the first.
field_count == 1 && fields[1] ~ /^[0-9]+$/ && split_offset < 64 && !has_rows && ++total_count <= 3 { next }

{
  is_valid = field_count == 3 && (fields[1] fields[2] fields[3]) ~ /^[0-9]+$/ && length(fields[1]) <= 15
  if (!is_valid || fields[3] == 0 || fields[3] > 4294967295) {
    reject_row("a row is three whole numbers: a document, a word and a count from 1; " \
      "only the three totals may come before the rows")
  }
  if (fields[2] == 0 || fields[2] > word_count) reject_row("the vocabulary has no word of this number; check -vocab")
  has_rows = 1
  printf "%.0f\t%.0f\t%.0f\t%s\t%.0f\n", fields[1], fields[2], fields[3], position_prefix, NR
}
