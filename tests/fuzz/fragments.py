"""Bits of text that reach each parser's branches. The fuzz tests join them, and `parser_growth` repeats them."""

from hypothesis import strategies as st


def _split(fragments):
    return fragments.split("¦")


SPACES = _split(" ¦\t¦\n¦\r\n¦\u00a0¦\u2028¦\u3000¦ \n")
CHARACTERS = [*"aA10.,:;-_/\\'\"`~?!*>([{<=@#$é’…。İıßſ٣²東ก😀\0\u0301\u0315\uff9e", *SPACES]

SENTENCES = _split(
    "Dr. ¦e.g. ¦A. ¦1. ¦End. ¦.\" ¦?! ¦！」¦word ¦a-1¦it's ¦n't¦ﷺ¦\u0315\u0316¦\uff9e\u0315¦step-mum ¦-in-law"
)
FENCES = _split("```¦````¦~~~¦```\n¦> ¦\n> quoted\n¦  >¦code ")
DATES = _split(
    "0001-01-05 ¦0001-01-01 ¦9999-12-28 ¦9999-12-31 ¦2024-02-30 ¦31/12/99 ¦on 3/4 ¦on 31.12.9999 ¦am 3.4. ¦31 ¦0 ¦999 "
    "¦1st ¦31st ¦twenty first ¦5th ¦2019 ¦jan ¦february ¦may ¦dec ¦monday ¦fri ¦sunday ¦today ¦tomorrow ¦yesterday "
    "¦ayer¦last night ¦the other day ¦christmas ¦easter ¦new year's eve ¦thanksgiving ¦winter ¦a ¦a few ¦a couple of "
    "¦two ¦more ¦of ¦hours ¦day ¦days ¦week ¦weekend ¦fortnight ¦month ¦years ¦ago ¦from now ¦in ¦for ¦on ¦the ¦on the "
    "¦this ¦next ¦last ¦past ¦until ¦to ¦before ¦after ¦since ¦around ¦early ¦mid-¦end of ¦first week of ¦before last "
    "¦at 11pm ¦at 1am ¦0:30 ¦night ¦morning ¦will ¦was ¦not ¦and the day after? ¦the year before ¦the next month "
)
SECRETS = _split(
    'password ¦my password is ¦pw: ¦pwd=¦token=¦"secret": "¦PIN ¦door code ¦card ¦login ¦seed ¦now ¦for the '
    "¦sk-¦sk-test-00000aaaaabbbbb ¦AKIA¦eyJ¦eyJ-¦eyJaaaaaaaa.bbbb.cccc ¦Bearer ¦://u:¦-----BEGIN PRIVATE KEY-----"
    "¦4111 1111 1111 1111 ¦1234 5678 9012 3456, ¦GB82 WEST 1234 5698 7654 32 ¦123-45-6789 ¦4096 ¦22 81 90 ¦Wint3r!sun "
    "¦-----END¦otter ¦purple monkey carpet engine ¦a1¦order number ¦密码"
)
CODES = _split("order ¦ticket #¦number ¦is ¦booking id ¦7731-AB ¦BA 2490 ¦XK99120¦ 123¦1a¦10k ¦12/05 ¦-a¦Ref ")
STATEMENTS = _split(
    "I am ¦my ¦the ¦new ¦, and I ¦ and my ¦and ¦he ¦Anna ¦worried ¦eco¦sustainab¦story ¦surgery ¦you said ¦we talk¦. "
)
REPLIES = _split(
    "You ¦you told me ¦As ¦on Monday ¦Based on the ¦, which ¦, and ¦Tom's ¦Tom ¦500 mg ¦1,000¦1a¦Sure¦I said ¦```¦? ¦. "
)
REQUESTS = _split(
    "please ¦ok, ¦can you ¦remember ¦remember that ¦don't forget ¦forget ¦forget about ¦what I said "
    "¦erase everything I ¦that¦stop bringing ¦don't mention ¦never bring ¦ up¦ again¦, please¦my sister "
)
CALLS = _split(
    '<tool_call>¦</tool_call>¦</tool_call>\n¦[TOOL_CALLS]¦search[ARGS]¦{"name": "search", "arguments": {"q": "tea"}}'
    '¦<tool_call>{"name": "search", "arguments": {}}</tool_call>\n¦<tool_call>{¦{"name": "search", "arguments": ¦{"q": '
    '¦"\\ud83d"¦}¦]¦<function name="search">¦</function>¦<param name="q">¦</param>¦<![CDATA[¦]]>'
)
THOUGHTS = _split("<think>¦</think>¦<think></think>¦[THINK]¦[/THINK]¦<|channel|>final<|message|>¦<|chan¦</thi¦Hello")
JSON = _split('{}¦{},¦[]¦]¦}¦{"a":¦"text"¦\\u00e9¦\\ud83d¦null¦NaN¦1e999¦-1.5¦tru¦\ufeff')
MARKUP = _split(
    '\ue200¦\ue201¦\ue200entity\ue202¦["city", "Porto"]¦【1:2†¦】¦```¦[2024-01-05]. ¦[9999-12-31] ¦- ¦# ¦**¦---¦\n---'
    '¦<details type="reasoning">¦<details¦</details>¦A note. '
)


def texts(fragments, most=10):
    """Mostly the parser's own words, with any odd character between them."""
    own = st.sampled_from(fragments)
    return st.lists(st.sampled_from([*fragments * 4, *CHARACTERS]) | own, max_size=most).map("".join)
