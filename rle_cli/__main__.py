"""`python -m rle_cli` is the `rle` command."""

from rle_cli.cli.app import main

if __name__ == "__main__":
    main()
