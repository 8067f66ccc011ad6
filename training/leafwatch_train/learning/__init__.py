"""What the severity and survey jobs share: the learners, the search, the export and the report."""
