"""The LÖVE example, with no window."""
from outside_programs import EXAMPLES, check_json_example, start_hurried_server


def test_love_example(start_server, tmp_path):
    server = start_hurried_server(start_server, tmp_path)
    check_json_example(server, "love", EXAMPLES / "love", "--headless")
