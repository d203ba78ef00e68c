"""What people have reviewed, as labels to train on or to take elsewhere."""
