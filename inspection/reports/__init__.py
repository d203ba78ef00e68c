"""PDF output: survey reports and the marker sheet."""
