"""A scouting round: folders of photos in; verdicts, incidence and a report out."""
