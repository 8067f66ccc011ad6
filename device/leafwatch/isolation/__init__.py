"""The child process in which native code runs."""
