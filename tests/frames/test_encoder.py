import hashlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from utterkin.foundations.errors import UsageError, UtterkinError
from utterkin.frames.encoder import load_encoder

WHISPER = "openai/whisper-tiny"


def sound(samples):
    times = np.arange(samples) / 16000
    noise = np.random.default_rng(samples).normal(0, 0.01, samples)
    return (0.1 * np.sin(2 * np.pi * (200 + 50 * times) * times) + noise).astype(np.float32)


def tiny(folder, family="wav2vec2", seed=0, shard="1GB", **settings):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.AutoConfig.for_model(
        family, num_hidden_layers=2, conv_dim=[8] * 7, **sizes, **settings
    )
    model = transformers.AutoModelForCTC.from_config(config).eval()
    model.save_pretrained(folder, max_shard_size=shard)
    return model.base_model


def assert_same_states(found, model, inputs):
    with torch.no_grad():
        output = model(inputs, output_hidden_states=True)
    expected = *output.hidden_states[:-1], output.last_hidden_state
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs[0], atol=1e-3, rtol=1e-3)


@pytest.fixture(scope="module")
def whisper():
    return load_encoder(WHISPER)


@pytest.mark.parametrize("samples", [960, 32000])
def test_whisper_is_the_stock_model_cut_to_the_clip(whisper, samples):
    stock = transformers.WhisperModel.from_pretrained(WHISPER, dtype=torch.float32).encoder
    stock.config.max_source_positions = positions = samples // 320
    stock.embed_positions = torch.nn.Embedding.from_pretrained(
        stock.embed_positions.weight[:positions]
    )
    inputs = transformers.WhisperFeatureExtractor()(
        sound(samples), sampling_rate=16000, max_length=samples, return_tensors="pt"
    )
    assert (whisper.layers, whisper.width) == (5, 384)
    assert_same_states(whisper.frames(sound(samples)), stock, inputs.input_features)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("wav2vec2", {}),
        ("wav2vec2", {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "shard": "50KB"}),
        ("hubert", {}),
        ("wavlm", {}),
    ],
)
@pytest.mark.parametrize("normalize", [True, False])
def test_the_wav2vec_family_is_the_stock_model(tmp_path, family, settings, normalize):
    stock = tiny(tmp_path, family, **settings)
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalize)
    extractor.save_pretrained(tmp_path)
    encoder = load_encoder(tmp_path)
    for signal in sound(800), sound(9000):
        inputs = extractor(signal, sampling_rate=16000, return_tensors="pt")
        assert_same_states(encoder.frames(signal), stock, inputs.input_values)
    assert encoder.summaries([sound(320)])[0].shape == (3, 64)


def test_settings_saved_with_a_whole_processor_are_followed(tmp_path):
    stock = tiny(tmp_path, feat_extract_norm="layer", conv_bias=True)
    (tmp_path / "vocab.json").write_text(json.dumps({"<pad>": 0, "<unk>": 1}))
    transformers.Wav2Vec2Processor(
        transformers.Wav2Vec2FeatureExtractor(do_normalize=False),
        transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json"),
    ).save_pretrained(tmp_path)
    signal = sound(9000)
    assert_same_states(load_encoder(tmp_path).frames(signal), stock, torch.tensor(signal)[None])


def test_an_adapter_after_the_layers_is_left_out(tmp_path):
    stock, signal = tiny(tmp_path, add_adapter=True), sound(9000)
    stock.adapter = None
    inputs = transformers.Wav2Vec2FeatureExtractor()(
        signal, sampling_rate=16000, return_tensors="pt"
    )
    assert_same_states(load_encoder(tmp_path).frames(signal), stock, inputs.input_values)


def test_a_summary_is_the_mean_and_deviation_whatever_its_company(whisper):
    signals = [sound(samples) for samples in (320, 801, 16000)]
    for signal, summary in zip(signals, whisper.summaries(signals), strict=True):
        expected = [
            np.r_[layer.mean(axis=0), layer.std(axis=0)] for layer in whisper.frames(signal)
        ]
        assert summary.dtype == np.float32
        np.testing.assert_allclose(summary, expected, atol=1e-5)


def test_past_thirty_seconds_a_clip_runs_in_equal_chunks(whisper):
    half = sound(15 * 16000 + 320)
    found, expected = whisper.frames(np.tile(half, 2))[-1], whisper.frames(half)[-1]
    np.testing.assert_allclose(found, np.tile(expected, (2, 1)), atol=1e-5)


def test_threads_agree_and_leave_torch_as_it_was(whisper, tmp_path):
    tiny(tmp_path)
    threads, signals = torch.get_num_threads(), [sound(4000 + 500 * i) for i in range(8)]
    for encoder in whisper, load_encoder(tmp_path):
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(encoder.summaries, [[signal] for signal in signals]))
        np.testing.assert_array_equal(np.concatenate(found), encoder.summaries(signals))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


def test_the_digest_follows_the_weights_and_refuses_others(tmp_path):
    first, copy = tmp_path / "first", tmp_path / "copy"
    tiny(first)
    digest = hashlib.sha256((first / "model.safetensors").read_bytes()).hexdigest()
    assert load_encoder(first, digest=digest) is load_encoder(first)
    assert load_encoder(shutil.copytree(first, copy)).digest == digest
    tiny(first, seed=1)
    with pytest.raises(UsageError, match=f"other weights.*{digest[:12]}"):
        load_encoder(first, digest=digest)


def test_a_fetched_model_loads_in_silence_and_without_the_network(whisper, tmp_path):
    tiny(tmp_path)
    script = f"""
import socket, sys
from utterkin.frames.encoder import load_encoder
assert "torch" not in sys.modules
socket.socket.connect = socket.getaddrinfo = lambda *_, **__: sys.exit("used the network")
load_encoder({WHISPER!r}), load_encoder(sys.argv[1])
"""
    result = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_a_missing_model_or_extra_gives_the_command(monkeypatch, tmp_path):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", unreachable)
    with pytest.raises(UsageError, match="hf download someone/absent"):
        load_encoder("someone/absent")
    with pytest.raises(UsageError, match="neither a folder nor a name"):
        load_encoder(tmp_path / "absent")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UtterkinError, match=r"pip install .*\[encoder\]"):
        load_encoder(WHISPER)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("pickled", "lacks config.json or model.safetensors"),
        ("cut", "cannot be loaded"),
        ("incomplete", "no weights for encoder.layer_norm.bias"),
        ("custom", "its type is custom"),
        ("device", "cannot be loaded on abacus"),
    ],
)
def test_an_unusable_model_is_refused_with_the_reason(tmp_path, fault, message):
    tiny(tmp_path)
    weights = tmp_path / "model.safetensors"
    if fault == "pickled":
        weights.rename(tmp_path / "pytorch_model.bin")
    elif fault == "cut":
        weights.write_bytes(weights.read_bytes()[:9000])
    elif fault == "incomplete":
        tensors = {name: tensor.clone() for name, tensor in load_file(weights).items()}
        del tensors["wav2vec2.encoder.layer_norm.bias"]
        save_file(tensors, weights)
    elif fault == "custom":
        config = {"model_type": "custom", "auto_map": {"AutoModel": "custom.Model"}}
        (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UsageError, match=message):
        load_encoder(tmp_path, device="abacus" if fault == "device" else "cpu")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("family", ["whisper", "wav2vec2"])
def test_a_gpu_gives_the_cpus_summaries(tmp_path, family):
    if family == "whisper":
        config = transformers.WhisperConfig(encoder_layers=2, decoder_layers=1)
        transformers.WhisperModel(config).save_pretrained(tmp_path)
    else:
        tiny(tmp_path)
    there, here = (load_encoder(tmp_path, device=device) for device in ("cuda", "cpu"))
    signals = [sound(32000)]
    np.testing.assert_allclose(there.summaries(signals), here.summaries(signals), atol=5e-3)
