"""`python cli.py ...` is the `derive` command, run from a checkout."""

from derive.commands import main

if __name__ == "__main__":
    raise SystemExit(main())
