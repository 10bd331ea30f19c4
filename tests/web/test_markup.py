import pytest

from assistant.web.markup import blocks


def words(nodes):
    return "".join(node if isinstance(node, str) else words(node[2]) for node in nodes)


def elements(nodes):
    return [one for node in nodes if not isinstance(node, str) for one in (node[:2], *elements(node[2]))]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)> &amp; <script>x</script>",
        "[click](javascript:alert(1)) [or](data:text/html,x) ![a](//elsewhere.invalid/a.png)",
        "2*3*4 is in __init__.py, and costs $5 or $10",
        "| a |\n|---|\n| 1 | lost |",
    ],
)
def test_what_is_no_safe_markup_stays_as_written(text):
    assert words(blocks(text)) == text
    assert {tag for tag, _ in elements(blocks(text))} <= {"p", "span"}


def test_lists_keep_their_numbers_and_signs():
    marks = [detail for tag, detail in elements(blocks("3. three\n7. seven\n\n- 5\n\n* some words")) if tag == "li"]
    assert marks == ["3.", "7.", "-", "•"]


def test_code_is_coloured_and_unchanged():
    code = "\nif x:\n\treturn 'a'"
    drawn = blocks(f"```python\n{code}\n```")
    assert words(drawn) == code
    assert {("pre", "python"), ("span", "keyword"), ("span", "string")} <= set(elements(drawn))
