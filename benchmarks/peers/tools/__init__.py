"""One module a library. Each runs in that library's environment, and imports no other."""
