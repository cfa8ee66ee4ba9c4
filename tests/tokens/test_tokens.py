import base64
import hashlib
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prefixlint import tokens
from prefixlint.tokens import count_tokens, count_without_encoder, encoder


def by_encoder(text):
    return len(encoder().encode_ordinary(text))


def test_the_vocabulary_is_the_one_that_tiktoken_pins():
    vocabulary, ranks = msgspec.msgpack.decode(tokens.VOCABULARY.read_bytes())
    assert vocabulary == sorted(vocabulary)
    ranked = sorted(zip(ranks, vocabulary, strict=True))
    original = b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for rank, token in ranked)
    digest = hashlib.sha256(original).hexdigest()
    assert digest == "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def test_the_encoder_is_tiktokens_own_o200k_base(monkeypatch):
    from tiktoken_ext import openai_public

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert openai_public.o200k_base()["pat_str"] == encoder()._pat_str
    assert encoder().encode_ordinary("hello world") == [24912, 2375]


@pytest.mark.parametrize(
    "text",
    [
        "You are a helpful assistant.\n\n  Don't guess; I'LL check 1234567 items.\r\n",
        '{"name": "get_weather", "parameters": {"type": "object"}}',
        "你是一个有用的助手。请用中文回答。 Привет, мир! नमस्ते 👩‍👩‍👧",
        "<|endoftext|> and <|endofprompt|>",
        "a\x1cb\x85c\xa0d\u2028e \t \n/",
        "=" * tokens.LONGEST_PIECE,
    ],
)
def test_both_ways_of_counting_agree(text):
    assert count_without_encoder(text) == by_encoder(text) == count_tokens(text)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.text(st.sampled_from("aAsStT' \n\r\t/.-_1é中") | st.characters(exclude_categories=("Cn", "Cs"))))
def test_both_ways_of_counting_agree_on_any_text(text):
    assert count_without_encoder(text) == by_encoder(text)


@pytest.mark.parametrize("text", ["=" * (tokens.LONGEST_PIECE + 1), "a\ud800b", "a\U000e0fffb"], ids=ascii)
def test_long_pieces_surrogates_and_unassigned_characters_go_to_the_encoder(text):
    assert count_without_encoder(text) is None
    assert count_tokens(text) == by_encoder(text)


def test_a_million_spaces_do_not_panic():
    assert 7_800 <= count_tokens(" " * 1_000_000 + "x") <= 7_900


@pytest.mark.parametrize("line", ["It's   a test, of 12345 cuts.  \n\n", "第一行。\n第二行\n"])
def test_chunks_do_not_change_the_count(line):
    text = line * (tokens.SMALL_JOB_BYTES // len(line) + 1)
    assert len(text) > 2 * tokens.CHUNK
    assert count_tokens(text) == by_encoder(text)


def test_tiktoken_is_loaded_only_once_the_job_is_large():
    program = (
        "import sys; from prefixlint.tokens import *;"
        "print(count_tokens(''), 'regex' in sys.modules);"
        "print(count_tokens('hello world'), 'tiktoken' in sys.modules);"
        "print(count_tokens(' word' * (SMALL_JOB_BYTES // 5)), 'tiktoken' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["0", "False", "2", "False", str(tokens.SMALL_JOB_BYTES // 5), "True"]
