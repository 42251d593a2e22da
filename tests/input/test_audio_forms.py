import io
import os
import struct

import numpy as np
import pytest
from input.sounds import agreement, encode, read, run, voice, write

from utterkin.foundations.errors import RecordingError, SilenceError

VOICE = voice()
EXPECTED = VOICE / np.float32(32768)
VIDEO = "-f lavfi -i color=s=32x32:r=5:d=3 -map 1:v -map 0:a -c:v mpeg4"
NOISY_VIDEO = "-f lavfi -i testsrc=d=1.5 -map 1:v -map 0:a -c:v mpeg4 -q:v 2"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write(tmp_path_factory.mktemp("forms") / "plain.wav", VOICE)


@pytest.mark.parametrize(
    ("form", "subtype"),
    [
        *[("WAV", subtype) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[
            (form, "PCM_16")
            for form in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "CAF", "NIST", "AU")
        ],
    ],
)
def test_lossless_files_are_exact_under_any_name_and_refused_when_cut(tmp_path, form, subtype):
    samples = EXPECTED if subtype in ("FLOAT", "DOUBLE") else VOICE
    path = write(tmp_path / "take 100%_%03d, grüße 🎤.MP3", samples, format=form, subtype=subtype)
    content = path.read_bytes()
    for item in (path, str(path), content, io.BytesIO(content)):
        np.testing.assert_array_equal(read(item), EXPECTED)
    with pytest.raises(RecordingError, match="truncated"):
        read(content[: len(content) * 2 // 3])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("piped.wav", "-f wav -"),
        ("piped.flac", "-f flac -"),
        ("piped.caf", "-f caf -"),
        ("piped.au", "-f au -"),
        ("alac.m4a", "-c:a alac"),
        ("pcm.mka", "-c:a pcm_s24le"),
        ("equal.wav", "-af pan=stereo|c0=c0|c1=c0"),
        ("dead_left.wav", "-af pan=stereo|c1=c0"),
        ("inverted.wav", "-af pan=stereo|c0=c0|c1=-1*c0"),
        ("inverted.mka", "-af pan=stereo|c0=c0|c1=-1*c0 -c:a flac"),
        ("centre.wav", "-af pan=5.1|FC=c0"),
        ("eight_planes.wv", "-af pan=7.1|FC=c0"),
    ],
)
def test_other_lossless_forms_are_exact(plain, tmp_path, name, options):
    np.testing.assert_array_equal(read(encode(plain, tmp_path / name, options)), EXPECTED)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 96000, 384000])
def test_any_rate_gives_the_same_sound(plain, tmp_path, rate):
    samples = read(encode(plain, tmp_path / "a.wav", f"-ar {rate}"))
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples, EXPECTED, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cbr.mp3", "-ar 44100 -b:a 128k"),
        ("vbr_without_header.mp3", "-ar 44100 -q:a 4 -write_xing 0"),
        ("mp3_inside.wav", "-c:a libmp3lame -b:a 64k"),
        ("phone.m4a", "-ar 44100 -c:a aac"),
        ("bare.aac", "-ar 44100"),
        ("vorbis.ogg", "-c:a libvorbis"),
        ("opus.opus", "-b:a 32k"),
        ("browser.webm", "-ar 48000 -c:a libopus -f webm -"),
        ("windows.wma", "-ar 44100 -b:a 128k"),
        ("longer_video.mp4", f"{VIDEO} -c:a aac"),
        ("longer_video.mkv", f"{VIDEO} -c:a libvorbis"),
        ("live_video.mkv", f"{NOISY_VIDEO} -c:a pcm_s16le -live 1"),
        ("late.mkv", "-c:a libvorbis -output_ts_offset 10"),
        ("mulaw.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("alaw.wav", "-ar 8000 -c:a pcm_alaw"),
        ("eight_bit.wav", "-c:a pcm_u8"),
    ],
)
def test_lossy_forms_keep_length_level_and_waveform(plain, tmp_path, capfd, name, options):
    path = encode(plain, tmp_path / name, options)
    samples = read(path.rename(tmp_path / "no_extension"))
    assert len(samples) == pytest.approx(len(EXPECTED), abs=1600)
    assert np.linalg.norm(samples) == pytest.approx(np.linalg.norm(EXPECTED), rel=0.1)
    assert agreement(samples, EXPECTED) > 0.95
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("options", ["-e gsm-full-rate -t wav", "-t amr-nb -C 7"])
def test_telephone_codecs(plain, tmp_path, options):
    if "amr" in options and b"amr-nb" not in run("sox", "--help"):
        pytest.skip("sox cannot write AMR")
    run("sox", plain, "-r", "8000", *options.split(), tmp_path / "call", "pad", "0.5", "0.5")
    samples = read(tmp_path / "call")
    assert len(samples) == pytest.approx(len(EXPECTED) + 16000, abs=1280)
    # These codecs keep the spectrum but not the phase.
    spectra = [np.abs(np.fft.rfft(sound, 2**16)) for sound in (samples, EXPECTED)]
    assert np.corrcoef(spectra)[0, 1] > 0.85
    assert np.abs(samples[:7000]).max() < 0.01 < np.abs(samples[9000:10000]).max()


@pytest.mark.parametrize(
    ("options", "silent"),
    [
        ("-af asetpts=PTS+gte(N\\,8000)/TB,asetnsamples=1000", slice(8000, 24000)),
        (f"{VIDEO} -af asetpts=PTS+1/TB", slice(0, 16000)),
    ],
    ids=["a pause that was not sent", "sound that starts after the picture"],
)
def test_sound_keeps_the_times_that_a_player_shows(plain, tmp_path, options, silent):
    samples = read(encode(plain, tmp_path / "a.mkv", f"{options} -c:a pcm_s16le"))
    assert len(samples) == pytest.approx(len(EXPECTED) + 16000, abs=32)
    assert not samples[silent][2100:-1100].any()
    np.testing.assert_array_equal(samples[-8000:], EXPECTED[-8000:])


def test_tags_before_and_after_the_samples_are_not_sound(plain):
    content = plain.read_bytes()
    tags = b"LIST" + struct.pack("<I", 18) + b"INFOINAM" + struct.pack("<I", 6) + b"K\xf6ln\0\0"
    body = content[8:36] + tags + content[36:] + tags
    np.testing.assert_array_equal(read(b"RIFF" + struct.pack("<I", len(body)) + body), EXPECTED)


def test_a_recorder_that_never_filled_in_the_length(plain):
    content = plain.read_bytes()
    unfinished = b"RIFF" + struct.pack("<I", 36) + content[8:40] + bytes(4) + content[44:]
    np.testing.assert_array_equal(read(unfinished), EXPECTED)


@pytest.mark.parametrize("name", ["a.ogg", "a.opus"])
def test_joined_ogg_streams_with_one_serial_number_are_both_read(plain, tmp_path, name):
    samples = read(2 * encode(plain, tmp_path / name, "").read_bytes())
    assert len(samples) == pytest.approx(2 * len(EXPECTED), abs=3200)


def test_joined_streams_are_read_to_the_end_across_a_change_of_form(plain, tmp_path):
    for first, second in [("a.ogg", "b.ogg"), ("a.aac", "b.aac")]:
        change = "-ar 44100 -ac 2"
        parts = encode(plain, tmp_path / first), encode(plain, tmp_path / second, change)
        samples = read(b"".join(part.read_bytes() for part in parts))
        assert len(samples) == pytest.approx(2 * len(EXPECTED), abs=3200)
        assert agreement(samples[-len(EXPECTED) - 1600 :], EXPECTED) > 0.9


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp3", ""),
        ("index_last.m4a", ""),
        ("index_first.m4a", "-movflags faststart"),
        ("a.opus", "-page_duration 200000"),
        ("a.webm", ""),
    ],
)
def test_cut_lossy_files_are_refused(plain, tmp_path, name, options):
    content = encode(plain, tmp_path / name, options).read_bytes()
    with pytest.raises(RecordingError, match="truncated"):
        read(content[: len(content) * 2 // 3])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"Notes on the second interview.\n" * 30, "not audio"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\0\5\x16\7" + bytes(4000), "sidecar"),
        (b"ffconcat version 1.0\nfile other.wav\n", "playlist"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.wav\n#EXT-X-ENDLIST\n", "playlist"),
    ],
)
def test_what_is_not_audio_is_refused_with_its_reason(tmp_path, content, reason):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(RecordingError, match=reason):
        read(tmp_path / "a.wav")


def test_ffmpeg_itself_may_not_follow_a_playlist(tmp_path, monkeypatch):
    from utterkin.input.audio import ffmpeg

    monkeypatch.chdir(write(tmp_path / "other.wav", VOICE).parent)
    with pytest.raises(RecordingError):
        list(ffmpeg.decode(io.BytesIO(b"ffconcat version 1.0\nfile other.wav\n")))


def test_video_without_sound(plain, tmp_path):
    with pytest.raises(RecordingError, match="no audio track"):
        read(encode(plain, tmp_path / "a.mp4", f"{VIDEO} -an"))


@pytest.mark.parametrize(
    ("samples", "rate", "error", "reason"),
    [
        (np.zeros(9000), 16000, SilenceError, "silent"),
        (np.full((9000, 2), [0.1, -0.3]), 44100, SilenceError, "silent"),
        (np.r_[EXPECTED, np.nan], 16000, RecordingError, "NaN"),
        (np.r_[EXPECTED, np.inf], 16000, RecordingError, "infinite"),
        (EXPECTED[:799], 16000, RecordingError, "minimum of 50 ms"),
        (EXPECTED[:0], 16000, RecordingError, "no samples"),
        (EXPECTED, 3999, RecordingError, "3999 Hz"),
        (EXPECTED, 384001, RecordingError, "384001 Hz"),
        (np.tile(EXPECTED[:900, None], 65), 16000, RecordingError, "65 channels"),
    ],
)
def test_files_and_arrays_are_refused_alike(tmp_path, samples, rate, error, reason):
    for item in (write(tmp_path / "a.wav", samples, rate, subtype="FLOAT"), (samples, rate)):
        with pytest.raises(RecordingError, match=reason) as caught:
            read(item)
        assert type(caught.value) is error


def test_exactly_fifty_milliseconds_is_enough():
    assert len(read((VOICE[5000:5800], 16000))) == 800


def test_over_a_day_is_refused_before_decoding(tmp_path):
    content = bytearray(write(tmp_path / "a.flac", VOICE).read_bytes())
    content[22:26] = struct.pack(">I", 25 * 3600 * 16000)
    for item in (content, (np.broadcast_to(np.int16(1), 25 * 3600 * 8000), 8000)):
        with pytest.raises(RecordingError, match="24 hours"):
            read(item)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and colons in names")
def test_odd_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "take:12:30.wav", VOICE)
    np.testing.assert_array_equal(read("take:12:30.wav"), EXPECTED)
    os.mkfifo("pipe.wav")
    for name, reason in [("pipe.wav", "pipe"), ("a\0b", "no such"), ("x" * 999, "too long")]:
        with pytest.raises(RecordingError, match=reason):
            read(name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name", ["a.wav", "a.flac", "a.aiff", "a.opus", "a.mp3", "a.m4a", "a.webm"]
)
def test_damage_gives_a_reason_or_finite_samples(plain, tmp_path, name):
    content = np.frombuffer(encode(plain, tmp_path / name, "-t 0.5").read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    for reach in [60, 600, len(content)] * 8:
        damaged = content.copy()
        damaged[random.integers(reach, size=4)] = random.integers(256, size=4)
        try:
            assert np.isfinite(read(damaged.tobytes())).all()
        except RecordingError as error:
            assert str(error).startswith(("it ", "its ", "the file "))
