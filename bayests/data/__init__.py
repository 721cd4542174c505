"""Reading, calendars, transforms and the lag design."""
