"""The pages for what is owned."""
