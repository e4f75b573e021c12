"""Strings."""

import time

import numpy as np
import pytest
from tf_harness import (
    BOOL,
    F16,
    F32,
    F64,
    I8,
    I32,
    I64,
    U8,
    U64,
    check,
    check_graph,
    const,
    expect_error,
    random,
    run_ours,
    tf,
)

ops = tf.raw_ops


def texts(*items, shape=(-1,)):
    return np.array([x.encode() if isinstance(x, str) else x for x in items], object).reshape(shape)


def random_texts(alphabet, count, longest, seed=0):
    choose = np.random.default_rng(seed)
    return texts(*("".join(choose.choice(list(alphabet), choose.integers(longest + 1))) for _ in range(count)))


WORDS = texts(
    "", " ", "Hello,  World!", "\ta b\n", "gr\u00fc\u00df \u65e5\u672c \U0001f600", ",a,,b,", b"a\0b", "x" * 70
)
BROKEN = texts(b"\xff", b"a\xc3", b"\xe2\x82z", b"\xed\xa0\x80", b"\xc0\xaf\x01", b"\xf4\x90\x80\x80", b"\xf0\x9f\x98a")
NOTHING = texts()


@pytest.mark.parametrize("x", [WORDS.reshape(2, 4), NOTHING, texts(" a ", shape=())])
def test_ops_on_each_string(x):
    def build(x):
        return [
            ops.StringStrip(input=x),
            ops.StringJoin(inputs=[x, "-", x], separator=", "),
            ops.StringToHashBucket(string_tensor=x, num_buckets=2**62),
            ops.StringToHashBucketFast(input=x, num_buckets=1000),
            ops.StringToHashBucketStrong(input=x, num_buckets=2**62, key=[-3, 2**40]),
            [ops.StringLength(input=x, unit=unit) for unit in ("BYTE", "UTF8_CHAR")],
            [op(input=x) for op in (ops.StringLower, ops.StringUpper)],
            [(y := ops.EncodeBase64(input=x, pad=pad), ops.DecodeBase64(input=y)) for pad in (False, True)],
        ]

    check_graph(build, x)


def test_unicode_case():
    letters = "".join(
        map(chr, [*range(0x20, 0x19B), *range(0x19C, 0x264), *range(0x370, 0x590), *range(0x1E00, 0x2190)])
    )
    x = texts(
        *letters, "\u039f\u0394\u039f\u03a3 \u03a3 \u0391'\u03a3. \u0391\u03a3\u0391", "\ufb03\U00010400", *BROKEN
    )
    check_graph(lambda x: [op(input=x, encoding="utf-8") for op in (ops.StringLower, ops.StringUpper)], x)


@pytest.mark.parametrize("unit", ["BYTE", "UTF8_CHAR"])
def test_substr(unit):
    x = texts("hello", "gr\u00fc\u00df\u65e5", shape=(2, 1))
    positions = np.array([0, 2, 5, -1, -5, 1, -2], I32)
    check("Substr", input=x, pos=positions, len=np.array([2, 9, 1, 3, 0, -1, 2], I32), unit=unit)
    check("Substr", input=x, pos=np.int64(1), len=np.int64(3), unit=unit)
    expect_error("outside a string", "Substr", input=x, pos=6, len=1, unit=unit)


@pytest.mark.parametrize("axes", [0, -1, [0, 2], [2, 0], [1, 0, 2], np.zeros([0], I32)])
def test_reduce_join(axes):
    for x, keep_dims in (
        (WORDS.reshape(2, 2, 2), False),
        (WORDS.reshape(1, 4, 2), True),
        (NOTHING.reshape(2, 0, 1), False),
    ):
        check("ReduceJoin", inputs=x, reduction_indices=axes, keep_dims=keep_dims, separator="|")


def test_segment_join():
    ids = np.array([2, 0, 2, 2], I32)
    check("UnsortedSegmentJoin", inputs=WORDS.reshape(4, 2), segment_ids=ids, num_segments=4, separator="|")


@pytest.mark.parametrize("delimiter", ["", " ", ", ", ",,"])
def test_split(delimiter):
    def build(x):
        by_bytes = [ops.StringSplit(input=x, delimiter=delimiter, skip_empty=skip) for skip in (False, True)]
        return by_bytes, [ops.StringSplitV2(input=x, sep=delimiter, maxsplit=most) for most in (-1, 0, 1, 2)]

    check_graph(build, np.concatenate([WORDS, random_texts("a, ", 60, 6)]))
    check_graph(build, NOTHING)


@pytest.mark.parametrize(("pad", "keep"), [(0, False), (0, True), (-1, False), (1, True), (2, False)])
def test_ngrams(pad, keep):
    attributes = {
        "separator": "|",
        "left_pad": "<",
        "right_pad": ">",
        "pad_width": pad,
        "preserve_short_sequences": keep,
    }
    for widths in ([1, 2], [3], [5]):
        check("StringNGrams", data=WORDS, data_splits=np.array([0, 1, 1, 3, 8], I64), ngram_widths=widths, **attributes)
    check("StringNGrams", data=NOTHING, data_splits=np.array([0, 0], I32), ngram_widths=[2], **attributes)


REALS = [0, -0.0, 1, -2.5, 0.1, 1e-7, 123456.789, 1e20, 100000, 1e6, 1 / 3, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize("fill", ["", "0", "+", "-", " ", "#"])
def test_as_string(fill):
    def build(reals, others):
        styles = [{}, {"scientific": True}, {"shortest": True}, {"precision": 0}, {"precision": 3, "shortest": True}]
        common = {"fill": fill, "width": 9 if fill else -1}
        return [ops.AsString(input=x, **common, **style) for x in reals for style in styles] + [
            ops.AsString(input=x, **common) for x in others
        ]

    reals = [np.array(REALS, F32), np.array(REALS, F64), random(F16, [3]), np.array([1 - 2j], np.complex64)]
    check_graph(
        build,
        reals,
        [random(I8, [4]), random(U8, [2]), np.array([-(2**63), 0], I64), np.array([2**64 - 1], U64), random(BOOL, [4])],
    )


@pytest.mark.parametrize("summarize", [-1, 1, 3])
def test_format(summarize):
    inputs = [np.array(REALS, F32), np.array(REALS, F64), random(I32, [3, 7, 2]), WORDS, texts("it's", shape=())]
    inputs += [random(BOOL, [3]), random(U8, []), random(F16, [2]), random(F32, [0])]
    check_graph(lambda xs: [ops.StringFormat(inputs=[x], template="<%s>", summarize=summarize) for x in xs], inputs)
    check("StringFormat", inputs=inputs[2:4], template="{}{} %s", placeholder="{}")


def test_to_number():
    reals = texts("1", " -2.5 ", "+.5e1", "1e99", "-1e999", "1e-999", "inf", "-Infinity", "nan", "0x1.8p1", "7.")
    for dtype in (tf.float32, tf.float64):
        check("StringToNumber", string_tensor=reals, out_type=dtype)
    for dtype in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        check("StringToNumber", string_tensor=texts("0", " 12 ", "007", "2147483647"), out_type=dtype)
    for text in ("", "1,5", "--1", "1 2", "0x"):
        expect_error("is no float32", "StringToNumber", string_tensor=texts(text))
    expect_error("is no int32", "StringToNumber", string_tensor=texts("2147483648"), out_type=tf.int32)


@pytest.mark.parametrize("x", [WORDS, WORDS.reshape(2, 4), random(F32, [3, 5]), random(U8, [2, 0])])
def test_fingerprint(x):
    check("Fingerprint", data=x, method="farmhash64")
    expect_error("farmhash64", "Fingerprint", data=x, method=texts("other", shape=()))


@pytest.mark.parametrize("dtype", [tf.uint8, tf.int16, tf.int64])
@pytest.mark.parametrize("little", [False, True])
def test_raw_bytes(dtype, little):
    for x in (texts("abcdefgh", "01234567"), texts("", ""), NOTHING):
        check("DecodeRaw", bytes=x, out_type=dtype, little_endian=little)
    check(
        "DecodePaddedRaw",
        input_bytes=texts("", "abcdefgh", "x" * 24),
        fixed_length=16,
        out_type=dtype,
        little_endian=little,
    )
    expect_error("and the first 8", "DecodeRaw", bytes=texts("abcdefgh", "a"), out_type=dtype)


def test_csv():
    defaults = [np.array([7], I32), np.array(0.5, F64), texts("none")]
    records = texts("1,2.5,a b", ",,", '"3", 1e3 ,"x,""y"""', "NA,NA,NA", '1,2,""')
    check("DecodeCSV", records=records, record_defaults=defaults, na_value="NA")
    plain = {"field_delim": ";", "use_quote_delim": False, "select_cols": [0, 2, 3]}
    check("DecodeCSV", records=texts('1;x;2;"a";y', "1;;;"), record_defaults=defaults, **plain)
    for record, text in (("1,2", "2 fields"), ('1,2,"a', "no end"), ('1,2,a"', "holds a quote"), ("x,2,a", "no int32")):
        expect_error(text, "DecodeCSV", records=texts(record), record_defaults=defaults)
    expect_error("no default", "DecodeCSV", records=texts("1,"), record_defaults=[defaults[0], NOTHING])


@pytest.mark.parametrize("x", [random(F32, [2, 3]), WORDS, random(I64, []), random(BOOL, [0])])
def test_serialised_tensors(x):
    check_graph(lambda x: (y := ops.SerializeTensor(tensor=x), ops.ParseTensor(serialized=y, out_type=x.dtype)), x)


@pytest.mark.parametrize("errors", ["replace", "ignore"])
@pytest.mark.parametrize("controls", [False, True])
def test_unicode(errors, controls):
    def build(x):
        common = {"input": x, "input_encoding": "UTF-8", "errors": errors, "replace_control_characters": controls}
        return (
            ops.UnicodeDecode(Tsplits=tf.int32, **common),
            ops.UnicodeDecodeWithOffsets(replacement_char=63, **common),
            [ops.UnicodeTranscode(output_encoding=name, **common) for name in ("UTF-8", "UTF-16-BE", "UTF-32-BE")],
        )

    check_graph(build, np.concatenate([WORDS, BROKEN]))
    codes = np.array([65, 0xE9, 0x1F600, 0x110000, -1, 0x65E5, 0xFFFF], I32)
    check(
        "UnicodeEncode",
        input_values=codes,
        input_splits=np.array([0, 0, 3, 7], I64),
        output_encoding="UTF-8",
        errors=errors,
    )
    expect_error("not valid Unicode", "UnicodeDecode", input=BROKEN, input_encoding="UTF-8", errors="strict")


SYNTAX = r"""
    [!"#$%&()\*\+,-\./:;<=>?@\[\\\]^_`{|}~\'] \s+ \pL+ \p{Han}|\p{So} [^\p{Ll}\d] \P{^Lu} [[:^alpha:]] []a-]
    (?i)h.L+ (?i:[^W])o (?i)GR\x{dc} (?s).$ (?m)^|$ \b \B. \Aa|b\z (?U)x+ x{2,}? x{,3} \Q,a\E+ \x48\145
    (?P<name>l+)(o)? (?i)a(?-i)B|w (a*)* (a*)+ (|a)+ \W\S [\D] () x{60} \0
"""
PATTERNS = SYNTAX.split()


def regex_cases(x, patterns):
    return [
        (
            ops.StaticRegexFullMatch(input=x, pattern=pattern),
            ops.StaticRegexReplace(input=x, pattern=pattern, rewrite=r"<\0>"),
            ops.StaticRegexReplace(input=x, pattern=pattern, rewrite=r"\\\1", replace_global=False),
        )
        for pattern in patterns
    ]


def test_regex_syntax():
    check_graph(lambda x: regex_cases(x, PATTERNS), np.concatenate([WORDS[:4], WORDS[5:], texts("aa\nAb\n", "aB")]))
    wide = [pattern for pattern in PATTERNS if pattern != r"\B."]
    check_graph(lambda x: regex_cases(x, wide), WORDS[4:5])
    check("RegexFullMatch", input=WORDS, pattern=texts(".*b.*", shape=()))
    check("RegexReplace", input=WORDS, pattern=texts("(.)(l)", shape=()), rewrite=const(r"\2\1"))


@pytest.mark.parametrize("seed", range(3))
def test_random_patterns(seed):
    choose = np.random.default_rng(seed)

    def pattern(depth):
        kind = choose.integers(4) if depth > 0 else 4
        if kind < 2:
            return pattern(depth - 1) + ("|" if kind == 0 else "") + pattern(depth - 1)
        if kind < 4:
            repeat = choose.choice(["", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?"])
            return f"({pattern(depth - 1)}){repeat}"
        return choose.choice(["a", "b", "\u00e9", ".", "[^a]", "a*b", "^a", "b$"])

    check_graph(lambda x: regex_cases(x, [pattern(3) for _ in range(40)]), random_texts("aab\u00e9", 40, 7))


def test_regex_takes_linear_time():
    start = time.process_time()
    assert not run_ours("StaticRegexFullMatch", input=texts("a" * 100_000), pattern="(a*)*(a|aa)+b")[0][0][0]
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    "pattern",
    ["(", ")", "[a", "a**", "*", r"(a)\1", "(?=a)", r"\p{Nope}", "[b-a]", "a{1001}", "(a{999}){999}", "(" * 9999, "\\"],
)
def test_bad_patterns(pattern):
    expect_error("the pattern", "RegexFullMatch", input=WORDS, pattern=texts(pattern, shape=()))


def test_keras_text_layers():
    def build(x):
        vocabulary = ["hello", "world", "a", "b", "a b"]
        layers = [
            tf.keras.layers.TextVectorization(vocabulary=vocabulary, output_sequence_length=5),
            tf.keras.layers.TextVectorization(vocabulary=vocabulary, ngrams=2),
            tf.keras.layers.TextVectorization(vocabulary=vocabulary, split="character"),
            tf.keras.layers.StringLookup(vocabulary=vocabulary, num_oov_indices=3),
            tf.keras.layers.Hashing(num_bins=11, salt=5),
        ]
        with tf.control_dependencies([tf.compat.v1.tables_initializer()]):
            x = tf.identity(x)
            return [layer(x) for layer in layers] + [tf.keras.layers.HashedCrossing(num_bins=7)((x, x))]

    check_graph(build, texts("Hello,  World!", "a b c", "", "b"), shaped=True)


def test_strings_are_added():
    check("Add", x=np.array([[b"a"], [b""]], object), y=np.array([b"b", b"cd", b""], object))
    check("Add", x=np.array([], object), y=const(b"b"))
