# Turns the output of wc -l into a row of lines-before.awk's file "splits". It needs input-file.awk.
{ print $1 "\t" ENVIRON["mapreduce_map_input_start"] "\t" get_input_file() }
