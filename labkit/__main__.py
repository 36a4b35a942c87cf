"""`python -m labkit`, for a shell that does not find the `labkit` command."""

from labkit.student.cli import main

if __name__ == "__main__":
    main()
