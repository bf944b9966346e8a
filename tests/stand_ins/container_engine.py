"""Stands in for Docker and Podman: notes its arguments in ENGINE_LOG, and runs the command on this host."""

import json
import os
import sys
from pathlib import Path

verb, *words = sys.argv[1:]
with Path(os.environ["ENGINE_LOG"]).open("a") as log:
    print(json.dumps([verb, *words]), file=log)
if verb == "pull":
    print("pulled")
if verb != "run":
    sys.exit(verb == "image")  # It never has the image yet.

image = next(i for i, word in enumerate(words) if not word.startswith("--"))
options = [word.partition("=")[::2] for word in words[:image]]
outside, inside = dict(options)["--volume"].split(":")
given = [text if "=" in text else f"{text}={os.environ[text]}" for name, text in options if name == "--env"]
variables = dict(text.replace(inside, outside).split("=", 1) for text in given)
os.chdir(dict(options)["--workdir"].replace(inside, outside))
os.execvpe(words[image + 1], words[image + 1 :], {"PATH": os.defpath, **variables})
