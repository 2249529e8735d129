"""Published test-negative tables, to check the arithmetic against."""

# The US interim estimates for 2018-19: MMWR 2019;68(6):135-139, table 2, doi:10.15585/mmwr.mm6806a2.
# Each table is [[vaccinated cases, controls], [unvaccinated cases, controls]]. Beside it stand the unadjusted
# effectiveness and its interval as printed, in percent.
CDC_2019 = {
    "Any influenza, all ages": ([[198, 1591], [267, 1198]], (44, 32, 54)),
    "Any influenza, 6 months to 17": ([[58, 515], [115, 411]], (60, 43, 71)),
    "Any influenza, 18 to 49": ([[58, 403], [108, 529]], (30, 1, 50)),
    "Any influenza, 50 and over": ([[82, 673], [44, 258]], (29, -6, 52)),
    "H3N2, all ages": ([[42, 1591], [59, 1198]], (46, 20, 64)),
    "H1N1, all ages": ([[125, 1591], [168, 1198]], (44, 29, 56)),
    "H1N1, 6 months to 17": ([[37, 515], [69, 411]], (57, 35, 72)),
    "H1N1, 18 to 49": ([[38, 403], [75, 529]], (33, 0, 56)),
    "H1N1, 50 and over": ([[50, 673], [24, 258]], (20, -33, 52)),
}
