"""What people do with a project beyond posting and reading. Each builds on the engine."""
