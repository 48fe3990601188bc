"""Where files come from: sources, the verified cache and the extended pack."""
