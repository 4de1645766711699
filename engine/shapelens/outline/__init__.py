"""A model as people see it: functions in place, plumbing folded away, scopes repaired. Drawing and cutting share it."""
