# Prints the number of input lines before a mapper's split. The file "splits" has a row for each split, in input
# order: its line count, its offset and its file. It needs input-file.awk.
BEGIN {
  FS = "\t"
  split_name = ENVIRON["mapreduce_map_input_start"] "\t" get_input_file()
  while (!found && (getline < "splits") > 0) {
    found = substr($0, length($1) + 2) == split_name
    before += found ? 0 : $1
  }
  if (!found) {
    print "the input changed between two jobs" > "/dev/stderr"
    exit 1
  }
  printf "%.0f\n", before
}
