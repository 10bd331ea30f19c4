import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from assistant.inference.encoders import DIMENSIONS
from assistant.recall.vectors import Vectors, pack
from assistant.records import Embedding
from assistant.service.session import Session
from assistant.settings import save_settings
from tests.conftest import PASSPHRASE, idle_step


def test_a_change_of_encoder_embeds_again_and_survives_interruption(session, tell, vault_path):
    stored = tell("Mi hermana cría caballos.", *(f"Note {n}: " + "nothing much happened, " * 20 for n in range(8)))
    store = session._core.store
    store.put(*(replace(vectors, encoder="an earlier one") for vectors in store.all(Embedding)))
    session.close()
    save_settings(encoder="multilingual")
    with Session.open(vault_path, PASSPHRASE) as interrupted:
        assert "`encoder` is no longer a setting" in interrupted.vault.notices()[0]
        assert interrupted._core.recall.progress() == (0, 9)
        idle_step(interrupted)
        done, _ = interrupted._core.recall.progress()
        assert 0 < done < 9
    with Session.open(vault_path, PASSPHRASE) as resumed:
        assert resumed._core.recall.progress() == (done, 9)
        resumed.consolidate()
        assert resumed.search("who breeds horses", k=1)[0].message_id == stored[0].id
        assert len({embedding.encoder for embedding in resumed._core.store.all(Embedding)}) == 1


@given(st.lists(st.integers(1, 400), min_size=1, max_size=5), st.integers(0, 99))
def test_packed_vectors_keep_their_similarities(sizes, seed):
    vectors = np.random.default_rng(seed).normal(size=(sum(sizes), DIMENSIONS)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    table = Vectors()
    for block in np.split(vectors, np.cumsum(sizes)[:-1]):
        table.append(pack(block))
    assert np.allclose(table.similarities(vectors[:2]), vectors @ vectors[:2].T, atol=0.005)
    assert np.allclose(table.take(np.arange(len(vectors))), vectors, atol=0.002)
