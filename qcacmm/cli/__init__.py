"""The command line. Printing and exit codes live here, and each command is a thin call to the API."""
