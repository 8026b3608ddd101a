"""Two linear readings of the trunk: what stuff a patch shows, and whether a picture is flat."""
