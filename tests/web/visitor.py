"""A browser without scripts: it keeps cookies, and sends only the forms that the page really offers."""

import io
import re
from contextlib import contextmanager
from html import unescape
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from leafwatch.web.server import serving

WEB = "[web]\nport = 0\n"
TABS = ["/", "/charts", "/charts?span=season", "/alerts", "/photos", "/log", "/node", "/try", "/models"]
TABS += ["/record", "/labels"]
CURRENT, PAST = (f'<section id="{name}">.*?</section>' for name in ("current", "past"))
HEADLINE, TILES = '<section class="headline.*?</section>', '<dl class="tiles.*?</dl>'


class Forms(HTMLParser):
    """Each form's action, and the values that it would send untouched."""

    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.found.append((given.get("action", ""), {}))
        elif tag == "option" and "selected" in given:
            self._values.append(given.get("value", ""))
        elif tag in ("input", "select", "button") and "name" in given:
            is_off = given.get("type") in ("checkbox", "radio", "file") and "checked" not in given
            fields = self.found[-1][1]
            self._values = fields.setdefault(given["name"], [])
            if tag == "input" and not is_off:
                fields[given["name"]].append(given.get("value", ""))


class Page(NamedTuple):
    url: str
    status: int
    headers: object
    body: bytes

    @property
    def html(self):
        return self.body.decode()

    def text(self, pattern="<main.*</main>"):
        """What is read in the first stretch that matches."""
        stretch = re.search(pattern, self.html, re.DOTALL)[0]
        return " ".join(unescape(re.sub("<[^>]*>", " ", stretch)).split())

    @property
    def headline(self):
        return self.text("<h1.*?</h1>")

    def links(self, start):
        return [unescape(link) for link in re.findall(f'(?:href|src)="({re.escape(start)}[^"]*)"', self.html)]


class Visitor:
    def __init__(self, url):
        self.url = url
        self.cookies = HTTPCookieProcessor()
        self._opener = build_opener(ProxyHandler({}), self.cookies)

    def get(self, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            response = self._opener.open(Request(urljoin(self.url, path), body, headers), timeout=120)
        except HTTPError as error:
            response = error
        with response:
            return Page(response.url, response.status, response.headers, response.read())

    def post(self, path, fields, **headers):
        return self.get(path, urlencode(fields, doseq=True).encode(), **headers)

    def submit(self, path, /, **values):
        """Fills in the first form at `path` that has all these fields. A photo is (name, bytes)."""
        forms = Forms(self.get(path).html).found
        action, fields = next(form for form in forms if values.keys() <= form[1].keys())
        if "photo" not in values:
            return self.post(action or path, fields | values)
        name, content = values["photo"]
        boundary, body = encode_multipart(fields | values | {"photo": FileStorage(io.BytesIO(content), name)})
        return self.get(action or path, body, Content_Type=f"multipart/form-data; boundary={boundary}")

    def fields(self, path):
        return Forms(self.get(path).html).found[0][1]

    def token(self, path="/log"):
        return self.fields(path)["token"][0]


def part(visitor, title):
    return visitor.get("/node").text(f"<span>{title}</span>.*?</article>")


def card(page, disease):
    return page.text(f"<b>{disease}</b>.*?</details>")


@contextmanager
def visiting(site, *sections, web=WEB, start=None, is_set=True, **node_section):
    site.configure(web, *sections, **node_section)
    with site.running(start, is_set) as node, serving(node) as url:
        yield node, Visitor(url)
