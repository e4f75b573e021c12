"""Sound and spectra."""

import io
import wave

import numpy as np
import pytest
from tf_harness import F32, F64, I16, I32, assert_same, check, check_graph, expect_error, random, removed, run_ours, tf


def wav(samples, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((samples.shape[1], width, 16000, 0, "NONE", ""))
        writer.writeframes(samples.tobytes())
    return file.getvalue()


@pytest.mark.parametrize(("channels", "samples"), [(-1, -1), (1, 30), (3, 80), (-1, 10)])
def test_decode_wav(channels, samples):
    file = np.array(wav(random(I16, [50, 2])), object)
    check("DecodeWav", contents=file, desired_channels=channels, desired_samples=samples)


def test_encode_wav():
    check("EncodeWav", audio=random(F32, [50, 2], -1.2, 1.2), sample_rate=I32(44100))


def test_bad_wav():
    sound = random(I16, [50, 2])
    for text, file in [("not a WAV", b"OggS"), ("cut off", wav(sound)[:-3]), ("8-bit samples", wav(sound, 1))]:
        expect_error(text, "DecodeWav", contents=np.array(file, object))


@pytest.mark.parametrize(("window", "stride", "samples"), [(480, 160, 2000), (64, 100, 500), (3, 1, 9), (64, 8, 10)])
@pytest.mark.parametrize("squared", [False, True])
def test_spectrogram(window, stride, samples, squared):
    x = random(F32, [samples, 2])
    check("AudioSpectrogram", input=x, window_size=window, stride=stride, magnitude_squared=squared)


def test_mfcc():
    x = random(F32, [2, 5, 257], 0, 50)
    check("Mfcc", spectrogram=x, sample_rate=I32(16000))
    limits = {"upper_frequency_limit": 7000, "lower_frequency_limit": 100}
    check("Mfcc", spectrogram=x, sample_rate=22050, filterbank_channel_count=20, dct_coefficient_count=20, **limits)


SHAPES = [[2, 4, 6, 16], [1, 5, 3, 7], [2, 1, 37, 74], [0, 2, 2, 2]]
PRECISIONS = [(F32, np.complex64, 1e-5), (F64, np.complex128, 1e-12)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("real", "complex_", "tolerance"), PRECISIONS)
def test_transforms(shape, real, complex_, tolerance):
    def build(x, z):
        for count, suffix in enumerate(["", "2D", "3D"], 1):
            yield getattr(tf.raw_ops, "FFT" + suffix)(input=z)
            yield getattr(tf.raw_ops, "IFFT" + suffix)(input=z)
            for lengths in [shape[-count:], [max(size - 1, 1) for size in shape[-count:]]]:
                yield getattr(tf.raw_ops, "RFFT" + suffix)(input=x, fft_length=lengths, Tcomplex=complex_)
                yield getattr(tf.raw_ops, "IRFFT" + suffix)(input=z, fft_length=lengths, Treal=real)

    check_graph(lambda *inputs: list(build(*inputs)), random(real, shape), random(complex_, shape), tolerance=tolerance)


def test_a_long_prime_length():
    x = random(F32, [100003])
    assert_same(run_ours("RFFT", input=x, fft_length=[x.size])[0], [np.complex64(np.fft.rfft(F64(x)))])


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_transforms_over_given_axes(name):
    """TensorFlow has these only on a GPU."""
    x = random(F32 if name == "rfftn" else np.complex64, [2, 3, 4, 5, 6])
    for lengths, axes in [([3, 4, 5, 6], [1, 2, 3, 4]), ([4, 7], [-2, -1]), ([6, 4], [3, 1])]:
        [ours] = run_ours(name.upper() + "D", input=x, fft_length=lengths, axes=axes)
        assert_same(ours, [getattr(np.fft, name)(x, lengths, axes).astype(F32 if name == "irfftn" else np.complex64)])


@pytest.mark.parametrize("name", ["fft", "ifft"])
@pytest.mark.parametrize(("suffix", "axes"), [("", [-1]), ("2D", [-2, -1]), ("3D", [-3, -2, -1])])
def test_the_first_names_of_the_transforms(name, suffix, axes):
    z = random(np.complex64, [2, 3, 4, 5])
    [ours] = run_ours(removed(f"Batch{name.upper()}{suffix}"), input=z)
    assert_same(ours, [np.complex64(getattr(np.fft, name + "n")(z, axes=axes))])


def test_short_time_transform_and_back():
    def build(x):
        spectra = tf.signal.stft(x, 400, 160)
        return spectra, tf.signal.inverse_stft(spectra, 400, 160)

    check_graph(build, random(F32, [2, 4000]), shaped=True)


def test_bad_transforms():
    x = random(F32, [8])
    expect_error("a length is -4", "RFFT", input=x, fft_length=I32([-4]))
    expect_error("expected rank 2 or more", "RFFT2D", input=x, fft_length=I32([2, 2]))
    expect_error("given twice", "RFFTND", input=x[None], fft_length=I32([2, 2]), axes=I32([1, -1]))
