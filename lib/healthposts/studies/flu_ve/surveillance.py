"""Published test-negative tables, to check the arithmetic against."""

from typing import NamedTuple


class PublishedTable(NamedTuple):
    """The four counts of one stratum, and the unadjusted effectiveness and interval printed with them, in percent."""

    stratum: str
    counts: dict[str, int]
    printed: tuple[int, int, int]


_CELLS = ("vac_pos", "unvac_pos", "vac_neg", "unvac_neg")
_MMWR_TABLE_2 = {
    "Any influenza, all ages": ((198, 267, 1591, 1198), (44, 32, 54)),
    "Any influenza, 6 months to 17": ((58, 115, 515, 411), (60, 43, 71)),
    "Any influenza, 18 to 49": ((58, 108, 403, 529), (30, 1, 50)),
    "Any influenza, 50 and over": ((82, 44, 673, 258), (29, -6, 52)),
    "H3N2, all ages": ((42, 59, 1591, 1198), (46, 20, 64)),
    "H1N1, all ages": ((125, 168, 1591, 1198), (44, 29, 56)),
    "H1N1, 6 months to 17": ((37, 69, 515, 411), (57, 35, 72)),
    "H1N1, 18 to 49": ((38, 75, 403, 529), (33, 0, 56)),
    "H1N1, 50 and over": ((50, 24, 673, 258), (20, -33, 52)),
}


def cdc_interim_2019() -> list[PublishedTable]:
    """The US interim estimates for 2018-19: MMWR 2019;68(6):135-139, table 2, doi:10.15585/mmwr.mm6806a2."""
    return [
        PublishedTable(stratum, dict(zip(_CELLS, counts, strict=True)), printed)
        for stratum, (counts, printed) in _MMWR_TABLE_2.items()
    ]
