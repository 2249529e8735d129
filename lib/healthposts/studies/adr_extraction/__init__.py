"""Study 2: extracting adverse drug reactions, after Gope and Wang."""
