import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentopic.core.text.clean import clean_text


def clean(text):
    return clean_text(text)[0]


@pytest.mark.parametrize(
    ("dirty", "expected"),
    [
        ("<p>Oil <b>rose</b>.</p><P CLASS=x>Gas fell.<BR><br/>Tin too.", "Oil rose.\n\nGas fell.\n\nTin too."),
        ("<ul><li>One<li>Two</ul><table><tr><td>A</td><td>B</td></tr></table>", "One\n\nTwo\n\nA B"),
        ("Kept<script>if (a<b) go()</script><style>p {}</style><!-- note --><o:p></o:p>.", "Kept."),
        ("<figure><img src='a.jpg'><figcaption>Photo</figcaption></figure>Kept.", "Kept."),
        ('One <a href="/a?b=1&c=2">link</a>.\n\nTwo, cut <a href="https://exa', "One link.\n\nTwo, cut"),
        ("AT&amp;T &#8220;won&#x201d; &amp;amp; &lt;i&gt;left&lt;/i&gt;", "AT&T “won” & left"),
        ("<![CDATA[No&nbsp;break\xa0here.]]>", "No break here."),
        ("\ufeffMar\0kets\x03 fell\u200b sharp\xadly\x1b[0m.\x7f", "Markets fell sharply."),
        (
            "One line that was\r\nwrapped by\rthe wire.\n    A paragraph.\n",
            "One line that was wrapped by the wire.\n\nA paragraph.",
        ),
        ("央行上调\n利率。", "央行上调利率。"),
        ('<p style="font:"Arial"">It\x92s <a href="x"class="y">so</a><img src="x" / ><fb:like/>. (more…)', "It’s so."),
        ("<figure><p>Kept.</p><figure></figure><p>Too.</p>", "Kept.\n\nToo."),
        ("It fell by… [+2345 chars]", "It fell by"),
        ("It fell. [+2,345 chars]", "It fell."),
        ("It fell [&#8230;]<p>The post Fall appeared first on The Daily.</p>", "It fell"),
        ('<p>It fell.</p> <a href="/">Continue reading...</a>', "It fell."),
    ],
)
def test_what_is_not_the_article_goes(dirty, expected):
    assert clean(dirty) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Shares of <BP>, Du Pont <DD>, Sears <S> and <Time Inc> rose, as did <AAPL.O>.",
        "If a<b and c>d, or x < 3 > y, write to <desk@example.org> or see <https://example.org/?a=1&copy=2>.",
        "Sprint (<S>) spoke. The post was deleted after it appeared first on Twitter.",
        "Use the <script> tag to load code. Read more books.",
        "R&D at AT&T; he said [...] that it was… fine [1].",
        "Un texte : « déjà vu ».\n\nمی\u200cخواهم 👩\u200d💻",
    ],
)
def test_what_only_looks_like_it_stays(text):
    assert clean(text) == text
    assert clean("".join(f"<p>{part}</p>" for part in text.split("\n\n"))) == text
    assert clean(html.escape(text)) == text


pieces = st.sampled_from(
    ["<p>", "</b>", "<b>", "<BP>", "&amp;", "\n", "\n\n", "\r", "  ", "\0", "Word", " word", ".", "long " * 30, "央"]
)
dirty_texts = st.lists(pieces | st.text(max_size=3), max_size=25).map("".join)


@given(dirty_texts)
def test_a_clean_text_stays_as_it_is(dirty):
    text = clean(dirty)
    assert clean(text) == text
    assert not {"\0", "\r"} & set(text)
    assert "<p>" not in text


@given(st.lists(dirty_texts, max_size=4))
def test_given_sentences_stay_as_many(sentences):
    text, lengths = clean_text(sentences)
    assert len(lengths) == len(sentences)
    assert not sentences or list(map(len, text.split("\n"))) == lengths
