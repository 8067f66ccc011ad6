"""What the severity and survey jobs share: the learners, the search and the export."""
