dir=${mapreduce_task_output_dir#file:}
mkdir -p "$dir"
cat > "$dir/part-side"
