"""Lists the words that speak for each domain: those whose vectors lie near the words that describe it.

    python -m scripts.roles.domains pipeline/domains.json

It needs the packages that train.py does. `pipeline/domain.ts` counts these words in a dataset's card.
"""

import json
import sys
from pathlib import Path

import numpy as np

from .pieces import piece_vectors

DOMAINS = {
    "health": "health medical patient hospital disease clinical doctor drug cancer injury surgery blood infection "
    "symptoms diagnosis therapy diabetes heart pregnancy smoking mortality dose lung",
    "economics": "economy wage earnings employment labor unemployment inflation gdp tax poverty welfare worker "
    "productivity exports expenditure income manufacturing",
    "finance": "finance bank credit loan stock insurance fraud investment currency mortgage portfolio bankruptcy",
    "business": "sales customer marketing retail brand purchase advertising shop hotel restaurant price company "
    "buyer subscription employee",
    "society": "politics election voting crime police law religion marriage census immigration war government arrest "
    "discrimination attitudes guns",
    "education": "education school student teacher exam college university classroom pupil tuition literacy",
    "psychology": "psychology personality emotion cognitive anxiety perception brain aggression mood stimulus",
    "life sciences": "biology species animal plant gene protein bird fish insect crop farm forest flower ecology "
    "livestock bacteria",
    "environment": "weather climate pollution rainfall ocean earthquake storm river wind ozone geology flood wildfire",
    "physical sciences": "physics chemistry astronomy molecule galaxy particle quantum telescope chemical",
    "engineering": "engineering sensor machinery electricity energy turbine concrete steel robot voltage battery",
    "transport": "transport car vehicle traffic flight airline railway taxi bicycle driver travel passenger",
    "computing": "software computer internet server website malware email spam smartphone programming",
    "language": "language sentence translation speech grammar vocabulary tweet news essay handwriting spoken",
    "sport and culture": "sport football baseball basketball athlete tournament game movie music song television "
    "painting wine recipe",
}
# Any card may use these of its files and models.
OF_NO_DOMAIN = {"train", "tests", "machine", "neural", "reading", "site", "sites", "com", "www", "coding"}
NEAR = 0.56
MARGIN = 0.08
SHORTEST_WORD = 3
CREDIT = "The words were chosen with sentence-transformers/all-MiniLM-L6-v2, licensed under Apache-2.0."


def main(file: str) -> None:
    pieces, unit = piece_vectors()
    places = {piece: at for at, piece in enumerate(pieces)}
    described = [[places[word] for word in words.split() if word in places] for words in DOMAINS.values()]
    nearness = np.column_stack([(unit @ unit[own].T).max(axis=1) for own in described])
    second, best = np.sort(nearness, axis=1)[:, -2:].T
    is_word = np.array([piece.isalpha() and len(piece) >= SHORTEST_WORD for piece in pieces])
    is_word &= ~np.isin(pieces, list(OF_NO_DOMAIN))
    chosen = np.where(is_word & (best >= NEAR) & (best - second >= MARGIN), nearness.argmax(axis=1), -1)
    domains = {
        name: " ".join(sorted({*words.split(), *(pieces[piece] for piece in np.flatnonzero(chosen == at))}))
        for at, (name, words) in enumerate(DOMAINS.items())
    }
    Path(file).write_text(json.dumps({"format": 1, "credit": CREDIT, "domains": domains}, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
