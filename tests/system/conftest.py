import os

# These need what `make system-test` builds, and take many minutes.
collect_ignore_glob = [] if "LEAFWATCH_SYSTEM" in os.environ else ["*"]
