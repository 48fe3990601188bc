"""LIBERO and LIBERO-plus: a Panda arm in scenes built from BDDL problems."""
