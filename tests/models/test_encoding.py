import numpy as np

from fairgap.data.people import Attribute
from fairgap.models.encoding import MOST_INDICATORS, fit_encoder


def test_new_rows_are_encoded_by_what_the_training_rows_say():
    def columns(numbers, codes):
        return {"x": np.array(numbers), "c": Attribute("c", ("p", "q", "r"), np.array(codes))}

    encoder = fit_encoder(columns([1, 5, np.nan], [0, 1, 3]), standardise=True)
    assert encoder.names == ("x", "x is missing", "c = p", "c = q", "c = (missing)")
    assert encoder.matrix(columns([7, np.nan, 1], [1, 2, 3])).tolist() == [
        [2, 0, 0, 1, 0],
        [0, 1, 0, 0, 0],
        [-1, 0, 0, 0, 1],
    ]


def test_constant_and_empty_columns_stay_finite():
    columns = {"same": np.full(3, 7.0), "empty": np.full(3, np.nan)}
    assert fit_encoder(columns, standardise=True).matrix(columns).tolist() == [[0, 0, 1]] * 3


def test_an_identifier_cannot_blow_up_the_matrix():
    column = Attribute("id", tuple(map(str, range(5000))), np.arange(5000))
    assert len(fit_encoder({"id": column}, standardise=False).names) == MOST_INDICATORS
