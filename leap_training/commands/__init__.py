"""The subcommands of `leap-train`. Each imports what it needs, so that `--help` is quick."""
