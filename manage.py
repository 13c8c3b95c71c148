#!/usr/bin/env python
from webcrawl.cli import main

if __name__ == "__main__":
    main()
