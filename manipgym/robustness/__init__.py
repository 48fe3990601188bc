"""`stress`: how far each perturbation can go before a policy breaks. See docs/stress.md."""
