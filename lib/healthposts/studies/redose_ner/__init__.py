"""Study 3: drugs, doses and effects on Reddit, after the ReDose paper."""
