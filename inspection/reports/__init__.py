"""What leaves Soffit as a file: reports, exports of findings, and the marker sheet."""
