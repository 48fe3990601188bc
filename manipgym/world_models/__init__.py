"""World models: what they are asked, the truth to hold against them, and the scores."""
