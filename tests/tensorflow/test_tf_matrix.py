"""Products, diagonals and linear algebra."""

import itertools

import numpy as np
import pytest
from tf_harness import F16, F32, F64, I8, I32, I64, check, check_graph, const, expect_error, random, tf

C64 = np.complex64
FLAGS = list(itertools.product([False, True], repeat=2))


def numbers(dtype, shape):
    return random(dtype, shape, -4, 4)


def turned(x, turn):
    return np.swapaxes(x, -1, -2).copy() if turn else x


@pytest.mark.parametrize("dtype", [F32, F64, F16, I32, I64, C64])
def test_products(dtype):
    tolerance = 2e-3 if dtype == F16 else 1e-5
    a, b = numbers(dtype, [2, 1, 3, 5]), numbers(dtype, [4, 5, 7])
    for ta, tb in FLAGS:
        x, y = turned(a, ta), turned(b, tb)
        for right in [y[0], const(y[0])]:
            check("MatMul", a=x[0, 0], b=right, transpose_a=ta, transpose_b=tb, tolerance=tolerance)
        for right in [y, const(y[0])]:
            check("BatchMatMulV2", x=x, y=right, adj_x=ta, adj_y=tb, tolerance=tolerance)
    check("MatMul", a=a[0, 0, :, :0], b=const(b[0, :0]))
    expect_error("cannot be multiplied", "MatMul", a=a[0, 0], b=a[0, 0])


def test_other_products():
    check("BatchMatMul", x=random(F32, [2, 3, 4]), y=random(F32, [2, 4, 5]))
    check("BatchMatMulV3", x=random(I8, [2, 3, 4]), y=random(I8, [4, 5]), Tout=I32)
    check("SparseMatMul", a=random(F32, [4, 3]), b=random(F32, [4, 5]), transpose_a=True, a_is_sparse=True)
    check("Cross", a=random(F32, [2, 4, 3]), b=random(F32, [2, 4, 3]))
    expect_error("cannot reshape", "Cross", a=random(F32, [3, 4]), b=random(F32, [3, 4]))


SIZES = dict(zip("abcdeij", [2, 3, 4, 5, 6, 3, 1], strict=True))
EQUATIONS = """abc,cde->abde aecd,abcd->acbe acbe,aecd->abcd abcd,cde->abe abc,cd->abd abc,dc->abd ab,bc->ca ba,bc->ac
    ...b,bc->...c ...ab,...bc->...ac a...b,b...->a... ...a,a->... b...,ab->a... ab,...b->...a ab,ab->ab ab,ab-> a,b->ba
    ,a->a ab,cd->ac abc,cba->b aab,bc->ca iib,ij->bjj ab->ba ab->ab abc->b aa->a aa-> aaab->ba ...aa->...a a->aa
    ab->baab a...b->b...a ...a->..."""


@pytest.mark.parametrize("equation", EQUATIONS.split())
def test_einsum(equation):
    def shape(labels, ellipsis):
        return [n for c in labels.replace("...", ".") for n in (ellipsis if c == "." else [SIZES[c]])]

    def einsum(*cases):
        return [tf.raw_ops.Einsum(inputs=operands, equation=equation) for operands in cases]

    inputs = equation.split("->")[0].split(",")
    cases = []
    for ellipses in [([2, 1], [3]), ([], [])] if "." in equation else [([], [])]:
        operands = [numbers(F32, shape(*pair)) for pair in zip(inputs, ellipses, strict=False)]
        cases += [operands, [const(operands[0]), *operands[1:]], [*operands[:-1], const(operands[-1])]]
    check_graph(einsum, *cases)


def test_einsum_of_other_types_and_of_nothing():
    for dtype in [F64, I32, C64]:
        check("Einsum", inputs=[numbers(dtype, [2, 3, 4]), numbers(dtype, [4, 5])], equation="abc,cd->db")
    for a, b in [([0, 3], [3, 2]), ([2, 0], [0, 3])]:
        check("Einsum", inputs=[numbers(F32, a), numbers(F32, b)], equation="ab,bc->ac")


def test_einsum_refuses():
    a, b = random(F32, [2, 3]), random(F32, [3, 2])
    expect_error("broadcast", "Einsum", inputs=[a, b], equation="ab,ab->")
    expect_error("cannot reshape", "Einsum", inputs=[a], equation="aa->a")
    expect_error("cannot reshape", "Einsum", inputs=[random(F32, [2, 3, 2]), b], equation="ab,bc->ac")


def test_main_diagonals():
    x = random(F32, [2, 3, 4])
    check("MatrixDiag", diagonal=x)
    check("MatrixDiagPart", input=x)
    check("MatrixSetDiag", input=x, diagonal=random(F32, [2, 3]))
    check("Diag", diagonal=x[0])
    check("DiagPart", input=random(I64, [2, 3, 2, 3]))
    for lower, upper in [(0, -1), (-1, 0), (1, 2), (0, 0)]:
        check("MatrixBandPart", input=x, num_lower=I64(lower), num_upper=const(I64(upper)))


@pytest.mark.parametrize("align", [None, "RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"])
def test_bands(align):
    def op(name, **keywords):
        return getattr(tf.raw_ops, name + ("V3" if align else "V2"))(**keywords, **({"align": align} if align else {}))

    def bands(x):
        for k in [0, [-2, 3], [1, 2], [-2, -1], [3]]:
            rows = op("MatrixDiagPart", input=x, k=k, padding_value=9.0)
            yield from [rows, op("MatrixSetDiag", input=x, diagonal=-rows, k=k)]
            for height, width in [(-1, -1), (3, 5), (3, -1), (-1, 5)]:
                yield op("MatrixDiag", diagonal=rows, k=k, num_rows=height, num_cols=width, padding_value=7.0)

    check_graph(lambda x: list(bands(x)), random(F32, [2, 3, 5]))
    expect_error("no diagonal", "MatrixDiagPartV3", input=random(F32, [3, 5]), k=I32(-3), padding_value=0.0)


@pytest.mark.parametrize("dtype", [F32, F64, C64])
def test_systems(dtype):
    a = numbers(dtype, [2, 4, 4]) + 12 * np.eye(4, dtype=dtype)
    b = numbers(dtype, [2, 4, 3])
    exchanged = a[:, [2, 0, 1, 3]]
    for adjoint, lower in FLAGS:
        check("MatrixTriangularSolve", matrix=a, rhs=b[0], adjoint=adjoint, lower=lower)
    for adjoint in [False, True]:
        check("MatrixSolve", matrix=exchanged, rhs=b, adjoint=adjoint)
        check("MatrixInverse", input=exchanged, adjoint=adjoint)
    check("Cholesky", input=a @ turned(a, True).conj())
    for x in [exchanged, a[:, ::-1].copy(), a[:, [1, 0, 2, 3]], np.zeros([2, 0, 0], dtype)]:
        check("MatrixDeterminant", input=x)
        check("LogMatrixDeterminant", input=x)


def test_singular_matrices():
    x = np.ones([3, 3], F32)
    check("MatrixDeterminant", input=x)
    check("LogMatrixDeterminant", input=x)
    check_graph(lambda x: tf.linalg.band_part(tf.linalg.cholesky(x), -1, 0), -x)  # TensorFlow leaves the rest unset.
    expect_error("not invertible", "MatrixInverse", input=x)
    expect_error("square", "Cholesky", input=x[:2])
