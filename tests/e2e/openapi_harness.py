"""Checks real requests and answers against a server's own OpenAPI document."""
import urllib.parse

from jsonschema import Draft202012Validator

from http_harness import ask_admin, fetch


def close_objects(node):
    """The document lets an answer gain keys. Here, a key that it does not describe is a mistake."""
    if isinstance(node, dict) and node.get("type") == "object" and "properties" in node:
        node.setdefault("additionalProperties", False)
    if isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            close_objects(child)


class Api:
    """`unchecked` holds each operation that has not yet given a success that fits."""

    def __init__(self, server):
        self.server = server
        self.document = fetch(server.web, "/api/openapi.json").json
        close_objects(self.document)
        self.unchecked = {(method.upper(), path) for part in ("paths", "webhooks")
                          for path, item in self.document[part].items() for method in item}

    def validator(self, schema):
        return Draft202012Validator({**schema, "components": self.document["components"]})

    def body_validator(self, operation):
        return self.validator(operation["requestBody"]["content"]["application/json"]["schema"])

    def check(self, method, path, response, body=None):
        responses = self.document["paths"][path][method.lower()]["responses"]
        content = responses["200" if response.status == 200 else "default"]["content"]
        media_type = response.headers.get_content_type()
        self.validator(content.get(media_type, content.get("*/*"))["schema"]).validate(body)
        if response.status == 200:
            self.unchecked.discard((method, path))

    def ask(self, method, path, name="", body=None, status=200, **query):
        """Asks each port that the document names, with the token only where it says so."""
        operation = self.document["paths"][path][method.lower()]
        described = {each["name"]: each for each in operation["parameters"]}
        for key, value in query.items():
            self.validator(described[key]["schema"]).validate(value)
        if body is not None:
            assert self.body_validator(operation).is_valid(body) == (status != 400)
        names = {key: name for key, each in described.items() if each["in"] == "path"}
        url = path.format(**names) + "?" + urllib.parse.urlencode(query)
        for port in operation["tags"]:
            response = (ask_admin(self.server, url, method, body)
                        if port == "admin" and operation["security"]
                        else fetch(getattr(self.server, port), url, method, body))
            assert response.status == status, response.body
            answer = getattr(response, "json", None) or response.body.decode()
            self.check(method, path, response, answer)
        return answer

    def check_webhook(self, hook):
        operation = self.document["webhooks"][hook["body"]["type"]]["post"]
        assert all(header["name"] in hook["headers"] for header in operation["parameters"])
        self.body_validator(operation).validate(hook["body"])
        self.unchecked.discard(("POST", hook["body"]["type"]))
