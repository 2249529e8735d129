"""The sixth notebook: from the user's own posts to findings."""
