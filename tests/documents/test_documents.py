import pytest

from assistant.errors import Cancelled
from assistant.inference.encoders import Encoder, Reranker
from assistant.records import Embedding, Passage, aware
from assistant.service.session import Session
from assistant.views.files import Watcher
from tests.conftest import PASSPHRASE
from tests.documents.files import LEASE, PICTURE, pdf

DEPOSIT = "When is the deposit returned?"
LONG = "\n\n".join(f"# Part {n}\n\n" + f"The survey of plot {n} found sand and clay. " * 14 for n in range(24))


@pytest.fixture
def add(session, saved):
    return lambda content, name, chat=None: session.files.add_documents([saved(content, name)], chat)


def ask(session, text, chat=None):
    reply = session.chat(text, chat)
    "".join(reply)
    return [source.label for source in reply.sources]


def test_a_reply_draws_on_a_relevant_passage_and_names_it(session, model, add):
    add(LEASE, "lease.md")
    add(pdf("Welcome to your new boiler.", "Error E119 means that the water pressure is low."), "boiler.pdf")
    assert ask(session, DEPOSIT, "a")[0] == "lease.md, Tenancy agreement › Deposit"
    assert "within 30 days" in model.prompts[-1]
    parts = {name: text for name, text, _ in session.turns.inspect("a").parts}
    assert "within 30 days" in parts["Documents"] and "30 days" not in parts["Memories"] + parts["Message"]
    assert session.chats.shown("a").messages[-1].sources[0].name == "lease.md"
    assert ask(session, DEPOSIT, "a") and model.prompts[-1].count("within 30 days") == 1
    assert ask(session, "What does error E119 mean?") == ["boiler.pdf, page 2"]
    assert ask(session, "How much is my rent?") and "950 euros" in model.prompts[-1]
    assert [ask(session, text) for text in ("Write a poem about autumn.", "ok", "What is 17 times 23?")] == [[]] * 3


def test_a_follow_up_stays_with_the_document_and_a_new_subject_leaves_it(session, add):
    add(LEASE, "lease.md")
    ask(session, "How much is the deposit?", "a")
    assert ask(session, "And when will I see it again?", "a")[0].endswith("Deposit")
    assert ask(session, "What is the capital of Peru?", "a") == []


def test_a_question_in_an_unspaced_script_is_matched_by_its_words(session, add):
    add("# 押金\n押金为三千元，退房后十天内退还。\n\n# 宠物\n不得饲养宠物。", "合同.md")
    assert ask(session, "押金什么时候退还？") == ["合同.md, 押金"]
    assert ask(session, "今天天气怎么样？") == []


def test_without_documents_no_model_is_run(session, monkeypatch):
    for model in (Encoder, Reranker):
        monkeypatch.setattr(model, "load", lambda _: pytest.fail("A model was used."))
    assert not session._core.recall.consult(DEPOSIT, "a", aware(None), [], 4000).searched


def test_a_document_is_never_memory(session, add):
    diary = "My name is Ishmael. I live in Nantucket. I am allergic to peanuts."
    add(diary, "diary.txt")
    add(diary, "attached.txt", "a")
    ask(session, "Summarise this.", "a")
    session.consolidate()
    assert session.facts(history=True) == session.memory.review_queue() == session.chats.find("Nantucket") == []
    assert not [
        found for found in (*session.search("Nantucket"), *session.recall("Where do I live?")) if "Nan" in found.text
    ]


def test_an_attached_file_is_private_to_its_chat_and_goes_with_it(session, model, add):
    add(LEASE, "lease.md", "a")
    session.chats.keep_draft("a", "A draft")
    session.chats.keep_draft("a", "", "A draft")
    assert ask(session, DEPOSIT, "b") == []
    assert len(ask(session, "Put this into French, please.", "a")) == 4
    session.forget("a")
    assert session.files.documents() == session._core.store.all(Passage) == []


def test_a_long_file_is_sampled_within_the_context(session, model, add):
    add(LONG, "attached.md", "a")
    assert len(ask(session, "What do you think?", "a")) > 2
    assert ask(session, "Thanks!", "a") == []
    crowded = ask(session, "What do you think of this file? " + "word " * 1150, "a")
    assert 0 < len(crowded) < 4
    assert all(label in model.prompts[-1] for label in crowded)


def test_a_file_attached_in_incognito_never_reaches_the_vault(session, add):
    key = session.chats.start(incognito=True)
    add(LEASE, "lease.md", key)
    assert ask(session, DEPOSIT, key)
    assert [record for batch in session._core.vault.read() for record in batch] == []


def test_a_changed_file_replaces_itself_and_keeps_its_other_vectors(session, model, add):
    (document,) = add(LEASE, "lease.md").added
    ask(session, DEPOSIT, "a")
    before = {embedding.id for embedding in session._core.store.all(Embedding) if ":" in embedding.of}
    assert add(LEASE.replace("\n", "\r\n"), "lease.md").unchanged == [document]
    assert [replaced.id for replaced in add(LEASE.replace("30 days", "14 days"), "lease.md").replaced] == [document.id]
    assert len(before - {embedding.id for embedding in session._core.store.all(Embedding)}) == 1
    ask(session, DEPOSIT, "a")
    assert "14 days" in model.prompts[-1] and "30 days" not in model.prompts[-1]
    assert session._core.vault.purge_pending


def test_forgetting_erases_it_and_the_replies_that_repeated_it(session, model, add, vault_path):
    (document,) = add(LEASE, "lease.md").added
    model.replies = ["Within 30 days of the end of the tenancy.", "Sorry, no idea."]
    ask(session, DEPOSIT, "a")
    assert ask(session, vague := "Explain the deposit in my lease.", "a")
    assert not [path for path in vault_path.rglob("*") if path.is_file() and b"tenan" in path.read_bytes()]
    session.forget(document.id)
    assert [message.text for message in session.messages("a")] == [DEPOSIT, vague, "Sorry, no idea."]
    assert ask(session, DEPOSIT, "a") == []
    assert "30 days" not in session.turns.inspect("a").prompt
    assert "30 days" not in repr([record for batch in session._core.vault.read() for record in batch])


def test_a_folder_goes_on_past_what_cannot_be_read(session, saved):
    files = {"a/Notes é.TXT": "Text", "part.pdf": pdf("Some text", PICTURE), "scan.pdf": pdf(PICTURE), "x.bin": b"\0"}
    clutter = {".env": "KEY=1", ".git/config": "[core]", "node_modules/a.js": "1", "~$lock.docx": b"x"}
    folder = [saved(content, name) for name, content in (files | clutter).items()][1].parent
    report = session.files.add_documents([folder])
    assert [document.name for document in session.files.documents()] == ["Notes é.TXT", "part.pdf"]
    assert [problem.file for problem in report.problems] == [str(folder / "scan.pdf"), str(folder / "x.bin")]
    assert "part.pdf: Left out 1 page" in report.summary()


def test_an_interrupted_document_is_found_by_keyword_and_embedded_while_idle(vault_path, saved, model, encoders):
    with Session.create(vault_path, PASSPHRASE) as session, pytest.raises(Cancelled):
        session.files.add_documents(
            [saved(LEASE, "lease.md")], watcher=Watcher(stopped=lambda: bool(session.files.documents()))
        )
    with Session.open(vault_path, PASSPHRASE, model) as session:
        assert session._core.store.all(Embedding) == []
        assert ask(session, DEPOSIT)[0].endswith("Deposit")
        session.consolidate()
    with Session.open(vault_path, PASSPHRASE, model) as session:
        assert not session._core.recall.documents.step()
        assert ask(session, DEPOSIT)[0].endswith("Deposit")


def test_a_real_model_answers_from_an_attached_file(vault_path, saved, starter):
    with Session.create(vault_path, PASSPHRASE, starter) as session:
        session.files.add_documents([saved(LEASE, "lease.md")], "a")
        assert "950" in "".join(session.chat("How much is the rent?", "a", temperature=0, max_tokens=32))
