"""Videos in, a few sharp frames out, with where and when each was filmed."""
