"""What runs inside the sandbox around a task's own grading code."""
