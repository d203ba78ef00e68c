#!/usr/bin/env python
"""The same as the `soffit` command, where Django developers expect to find it."""

from soffit.cli import main

if __name__ == "__main__":
    main()
