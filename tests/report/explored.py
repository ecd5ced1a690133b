"""Reads what a page's explorer is given, as its script does."""

import base64
import gzip
import json
import re
from html import unescape
from urllib.parse import parse_qs


def unpacked(explorer):
    return json.loads(gzip.decompress(base64.b64decode(explorer)))


def followed(page, table):
    """For each row of a table on the page, its links: their text, and the entries of the list that they lead to."""
    html = page.read_text(encoding="utf-8")
    body = html.partition(f'<figure id="table-{table}">')[2].partition("<tbody")[2].partition("</tbody>")[0]
    explorers = _explorers(html)
    return [
        [
            (re.sub("<.*?>", "", text), _entries(explorers[anchor], parse_qs(unescape(query))["list"][0]))
            for anchor, query, text in re.findall(r'<a href="#(.*?)\?(.*?)">(.*?)</a>', row)
        ]
        for row in body.split("<tr ")[1:]
    ]


def entries_of(page, name):
    """Of a list in the page's only explorer."""
    (content,) = _explorers(page.read_text(encoding="utf-8")).values()
    return _entries(content, name)


def _explorers(html):
    return {id: unpacked(data) for id, data in re.findall(r'id="([^"]+)" class="explorer" data-content="(.*?)"', html)}


def _entries(content, name):
    """An entry is a list of rows, and a row has its texts by their names, and its heading as `about`."""

    def row(about, fields, texts, _tags):
        return {"about": about} | dict(
            zip(content["fields"][fields], (content["texts"][t] for t in texts), strict=True)
        )

    (found,) = (own for own in content["lists"] if own["name"] == name)
    return [[row(*content["rows"][index]) for index in entry] for entry in found["entries"]]
