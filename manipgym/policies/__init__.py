"""The contract for a policy, loading one, and the clients of policy servers."""
