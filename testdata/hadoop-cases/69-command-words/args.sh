printf "[%s]\n" "$@"
