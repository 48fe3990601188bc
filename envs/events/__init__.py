"""What happens in an episode, read from its true state, and why it fails."""
