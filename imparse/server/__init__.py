"""The local server behind `imparse view`, through which a click corrects a parse."""
