"""Study 1: detecting adverse drug reactions, after Li and Lin."""
