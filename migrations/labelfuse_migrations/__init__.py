"""Alembic migrations, run by `labelfuse migrate`."""
