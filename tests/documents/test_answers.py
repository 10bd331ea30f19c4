import pytest

from assistant import NewMessage
from assistant.chat.document_check import DocumentCheck
from assistant.recall.documents import Findings, Quotation
from assistant.views.memories import Source
from tests.documents.files import LEASE

ANIMALS = "No animal, bird or reptile shall be kept on the premises without the landlord's written consent."
RENT = "The tenant shall pay 950 euros on the first day of each month by bank transfer."
CITED_RENT = f"From lease.md, Tenancy agreement › Rent:\n> {RENT}"


@pytest.fixture
def ask(session, model, saved):
    """With a lease in the library, and a model that is not small."""
    model.parameters = 3_000_000_000
    session.files.add_documents([saved(f"{LEASE}\n## Clause 7\n\n{ANIMALS}\n", "lease.md")])

    def ask(question, *replies, chat=None):
        model.replies = list(replies)
        return "".join(session.chat(question, chat))

    return ask


def test_an_answer_is_shown_with_its_passage_only_if_that_bears_it_out(ask, model):
    said = "You pay 950 euros each month."
    assert ask("How much is my rent?", said, chat="a") == f"{said}\n\n{CITED_RENT}"
    assert ask("How much is my rent?", "Ask the council.") == CITED_RENT
    assert "880" not in (doubt := ask("How much is my rent?", "You pay 880 euros.")) and CITED_RENT in doubt
    assert doubt.startswith("I'm not sure")
    assert ask("How much is my rent?", f"{said} That includes a parking space in bay 4.") == f"{said}\n\n{CITED_RENT}"
    ask("Thanks!", chat="a")
    assert said in model.prompts[-1] and "From lease.md" not in model.prompts[-1]


def test_a_clause_with_no_word_of_the_question_is_found_and_a_small_model_quotes_it(ask, model):
    model.parameters = 360_000_000
    reply = ask("Can I get a cat?", "Yes, you can get a cat whenever you like.")
    assert reply == f"From lease.md, Tenancy agreement › Clause 7:\n> {ANIMALS}"


def test_it_says_when_the_documents_do_not_hold_the_answer(ask):
    assert ask("Does my lease say who mows the lawn?", "The files do not say.").startswith("I can't find that in your")
    assert ask("Does my lease say who pays?", "The contract does not specify that.").startswith("I can't find that")
    reply = ask("Which parking space does my lease give me?", "Your space is number 12.")
    assert "12" not in reply and "your documents" in reply


def test_the_users_own_words_come_before_a_file(session, ask):
    session.add_messages([NewMessage("old", "My rent is 1,020 euros a month now.")])
    session.consolidate()
    reply = ask("How much is my rent?", "Your rent is 1,020 euros a month.")
    assert "1,020" in reply and "950" not in reply
    assert "950" in ask("How much is the rent in my lease?", "")


def test_a_figure_shows_where_an_answer_was_read_when_recall_is_unsure(encoders):
    source = Source(
        "p", "d", "statement.pdf", "page 2", "01 Sep Council tax 138.00\n26 Sep Credit ORLA LTD 2,846.41", 0
    )
    findings = Findings(sources=(source,), quotations=(Quotation(source, "01 Sep Council tax 138.00"),))
    check = DocumentCheck("what was my pay", findings, is_small=False)
    assert check.judge("Your employer paid you 2,846.41.") == ""
    assert check.closing_words(spoke=False) == "From statement.pdf, page 2:\n> 26 Sep Credit ORLA LTD 2,846.41"
