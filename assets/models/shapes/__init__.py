"""Further shapes for the kinds of prop that goals use most."""
