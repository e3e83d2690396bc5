"""The same articles, saved in each format. A record has an id, date, title, url and text."""

import csv
import io
import json
import zipfile
from html import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def table(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


def as_csv(rows, **dialect):
    sink = io.StringIO()
    csv.writer(sink, **dialect).writerows(rows)
    return sink.getvalue()


def as_parquet(records):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), sink, compression="zstd")
    return sink.getvalue()


def as_workbook(*sheets, formats=None):
    workbook, sink = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    workbook.save(sink)
    return sink.getvalue()


def as_zip(members):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return sink.getvalue()


def as_html(text):
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n"))


def as_page(record):
    described = {"@graph": [{"headline": record["title"], "datePublished": record["date"]}]}
    return f"""<!doctype html><html><head><title>{escape(record["title"])} | The Daily</title>
        <link rel="canonical" href="{record["url"]}"><style>p {{ color: red }}</style>
        <script type="application/ld+json">{json.dumps(described)}</script></head>
        <body><header><nav><a href="/">Home</a> <a href="/sport">Sport</a></nav></header>
        <article><h1>{escape(record["title"])}</h1>{as_html(record["text"])}</article>
        <aside>Most read today.</aside><footer>All rights reserved.</footer></body></html>"""


def as_markdown(record):
    return f"---\ndate: {record['date']}\nurl: {record['url']}\n---\n\n# {record['title']}\n\n{record['text']}\n"


def as_rss(records):
    items = (
        f"<item><guid isPermaLink='false'>{r['id']}</guid><title>{escape(r['title'])}</title><link>{r['url']}</link>"
        f"<pubDate>{r['date']}</pubDate><description>{escape(as_html(r['text']))}</description></item>"
        for r in records
    )
    return f"<?xml version='1.0'?><rss version='2.0'><channel><title>The Daily</title>{''.join(items)}</channel></rss>"


def as_atom(records):
    entries = (
        f"<entry><id>{r['id']}</id><title>{escape(r['title'])}</title><link href='{r['url']}'/>"
        f"<updated>{r['date']}</updated><summary>In brief.</summary>"
        f"<content type='html'><![CDATA[{as_html(r['text'])}]]></content></entry>"
        for r in records
    )
    return f"<feed xmlns='http://www.w3.org/2005/Atom'><title>The Daily</title>{''.join(entries)}</feed>"


def warc_record(kind, record, content, content_type):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {record['url']}\r\nWARC-Date: {record['date']}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content + b"\r\n\r\n"


def warc_response(record, body, status="200 OK", headers="Content-Type: text/html"):
    response = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    return warc_record("response", record, response, "application/http; msgtype=response")


def as_warc(records):
    return b"".join(
        warc_record("request", record, b"GET / HTTP/1.1\r\n\r\n", "application/http; msgtype=request")
        + warc_response(record, as_page(record).encode())
        for record in records
    )


def as_wet(records):
    pages = (f"{r['title']}\nHome\nSport\n{r['text']}\nContact us".replace("\n\n", "\n") for r in records)
    return b"".join(
        warc_record("conversion", r, page.encode(), "text/plain") for r, page in zip(records, pages, strict=True)
    )
