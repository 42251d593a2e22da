import numpy as np
from input.sounds import voice

from utterkin.input.health.fingerprints import Fingerprinter, near_pairs


def test_block_sizes_do_not_matter():
    def fingerprint(parts):
        fingerprinter = Fingerprinter()
        for block in np.array_split(voice() / np.float32(32768), parts):
            fingerprinter.feed(block)
        return fingerprinter.finish()

    assert fingerprint(1) == fingerprint(37)


def test_planted_pairs_are_found_among_thousands():
    random = np.random.default_rng(0)
    bits = random.random((5000, 256)) < 0.5
    bits[-50:] = bits[:50] ^ (random.random((50, 256)) < 0.12)
    pairs = near_pairs([np.packbits(row).tobytes() for row in bits])
    assert pairs == [(row, 4950 + row) for row in range(50)]


def test_many_alike_give_few_pairs():
    assert 999 <= len(near_pairs([bytes(32)] * 1000)) <= 3000
    assert near_pairs([]) == near_pairs([bytes(32)]) == []
