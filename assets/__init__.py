"""What is owned: portfolios and their members, structures and their elements, and the map."""
