"""From the public sets' own downloads to the folder that the trainers read."""
