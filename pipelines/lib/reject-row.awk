# reject_row fails a mapper with the current row and its location. Lines count from the start of the split.
function reject_row(message,    split_offset, location) {
  split_offset = ENVIRON["mapreduce_map_input_start"]
  location = ENVIRON["mapreduce_map_input_file"] ":" NR (split_offset + 0 > 0 ? " from byte " split_offset : "")
  print location ": \"" substr($0, 1, 80) "\": " message | "cat >&2"
  exit 1
}
