"""Solve (I − P) x = b without ever subtracting (Grassmann, Taksar and Heyman, 1985).

A policy that drifts away from the goal can take 1e30 steps to reach it. Ordinary elimination
finds its pivots as 1 − (nearly 1), and past about 1e16 steps they are all rounding error. Here a
pivot is the sum of the chances of leaving the state, which keeps every digit.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu, spsolve_triangular

from .._jit.compiling import compiled
from ..arrays import Array, Floats

_WORTH_COMPILING = 5000  # Entries of the factors.
_SMALLEST_PIVOT = 1e-300

_Rows = tuple[Array, Array, Array]  # A sparse matrix: where rows begin, the columns, the values.


def factorise(matrix: sparse.sparray) -> SuperLU:
    """Sparse LU of a diagonally dominant matrix. Not pivoting keeps tiny results accurate."""
    return splu(
        sparse.csc_array(matrix),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        relax=1,
        panel_size=1,
    )


class Elimination:
    """The factors of I − `moves`, given each state's chance of an exit. Acts as SciPy's `splu`."""

    def __init__(
        self, moves: sparse.csr_array, exits: Floats, rough: SuperLU | None = None
    ) -> None:
        # SciPy orders the states and finds the fill-in. Where it has no `rough` factors of this
        # matrix, it does so on a harmless one of the same pattern.
        if rough is None:
            links = ((moves + moves.T) > 0).astype(float)
            rough = factorise(sparse.diags_array(links.sum(axis=1) + 1e-9) - links)
        self._order = np.argsort(rough.perm_c)
        factors = sparse.csr_array(rough.L.astype(bool) + rough.U.astype(bool), dtype=float)
        factors.sort_indices()
        given = moves[self._order][:, self._order]

        pivots = np.zeros(len(exits))
        run = _eliminate if factors.nnz < _WORTH_COMPILING else compiled(_eliminate)
        with np.errstate(over="ignore"):
            run(_arrays(given), _arrays(factors), exits[self._order], pivots)
        factors.eliminate_zeros()
        self._lower = sparse.csr_array(sparse.eye_array(len(exits)) - sparse.tril(factors, -1))
        self._upper = sparse.csr_array(sparse.diags_array(pivots) - sparse.triu(factors, 1))

    def solve(self, right_side: Floats, trans: str = "N") -> Floats:
        first, second = self._lower, self._upper
        if trans == "T":
            first, second = second.T.tocsr(), first.T.tocsr()
        result = np.empty_like(right_side)
        with np.errstate(over="ignore"):
            halfway = spsolve_triangular(first, right_side[self._order], lower=True)
            result[self._order] = spsolve_triangular(second, halfway, lower=False)
        return np.where(abs(result) > 1e-10 / _SMALLEST_PIVOT, np.copysign(np.inf, result), result)


def _arrays(matrix: sparse.csr_array) -> _Rows:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data


def _eliminate(given: _Rows, factors: _Rows, exits: Floats, pivots: Floats) -> None:
    """Row by row, send each move to an earlier state on to wherever that state leads."""
    given_rows, given_columns, chances = given
    rows, columns, values = factors
    row = np.zeros(len(exits))
    later = np.zeros(len(exits), np.int64)  # Where each row's entries past the diagonal begin.
    for state in range(len(exits)):
        for at in range(given_rows[state], given_rows[state + 1]):
            row[given_columns[at]] += chances[at]
        leaving = 0.0
        for at in range(rows[state], rows[state + 1]):
            other = columns[at]
            values[at], row[other] = row[other], 0.0
            if other < state:
                values[at] /= pivots[other]
                exits[state] += values[at] * exits[other]
                for onward in range(later[other], rows[other + 1]):
                    row[columns[onward]] += values[at] * values[onward]
            elif other == state:
                later[state] = at + 1
            else:
                leaving += values[at]
        pivots[state] = max(exits[state] + leaving, _SMALLEST_PIVOT)
