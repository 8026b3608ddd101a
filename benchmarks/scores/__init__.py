"""How each kind of result is scored: `name(found, case)` gives one image's row, `name_total(rows)` the figures."""
