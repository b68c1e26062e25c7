"""The search for slices of the rows in which a forecast is off."""
