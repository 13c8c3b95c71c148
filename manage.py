#!/usr/bin/env python
from webcrawl.cli.entry import main

if __name__ == "__main__":
    main()
