"""People: how they get in, their API tokens, and their invitations to portfolios."""
