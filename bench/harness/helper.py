"""A compiled program that does a Python job's work, and talks to it in lines."""

import subprocess


class Helper:
    def __init__(self, *command: object) -> None:
        self._process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def read(self) -> str:
        assert self._process.stdout is not None
        if line := self._process.stdout.readline():
            return line.strip()
        raise subprocess.CalledProcessError(self._process.wait(), self._process.args)

    def ask(self, question: object) -> str:
        print(question, file=self._process.stdin, flush=True)
        return self.read()
