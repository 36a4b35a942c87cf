"""How late a submission is, and what that costs, under the terms that an instructor has set."""
