"""Study 4: flu vaccine effectiveness from tweets, after Xu et al."""
