"""Server time and memory of each page, list and common write, on three sizes of synthetic installation."""
