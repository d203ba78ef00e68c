"""What to fix first: structures ranked by points that anyone can add up, against a budget."""
