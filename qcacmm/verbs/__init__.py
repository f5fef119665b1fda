"""What the commands do, for the parts that need several packages."""
