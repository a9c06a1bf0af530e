#!/usr/bin/env python
"""Django's command line, the same as `headrace manage`."""

from headrace.local.manage import main

if __name__ == "__main__":
    main("manage.py")
