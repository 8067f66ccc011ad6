"""The addresses that the page answers, a module for each part of it."""
