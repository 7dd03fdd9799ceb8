"""Serves an entailment model behind the System One protocol, for the live tests only.

It is no decision model: it was not trained for these questions, and its
probabilities are not calibrated. It gives hemi real, awkward output to cope with.

Usage: python nli_server.py MODEL_FOLDER PORT
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NotRequired, TypedDict

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "bart-large-mnli"
CONTRADICTION, ENTAILMENT = 0, 2


class Question(TypedDict):
    type: str
    instructions: str
    criteria: NotRequired[dict[str, str | None] | list[str]]


class Answer(TypedDict, total=False):
    type: str
    noul: float
    choice: str
    probabilities: dict[str, float]


class TooLongError(Exception):
    pass


class Judge:
    def __init__(self, folder: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        # Half precision is several times faster, but only where the processor has it.
        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        self.model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).eval()

    def logits(self, premise: str, hypotheses: list[str]) -> torch.Tensor:
        # The model finds its answer by counting end markers, so the text may hold none.
        pairs = [(premise.replace("</s>", " "), h.replace("</s>", " ")) for h in hypotheses]
        batch = self.tokenizer(pairs, padding=True, return_tensors="pt")
        if batch.input_ids.shape[1] > self.model.config.max_position_embeddings:
            raise TooLongError
        with torch.inference_mode():
            return self.model(**batch).logits.float()

    def answer(self, state: str, question: Question) -> Answer:
        asked, _, subject = question["instructions"].partition("\n")
        criteria = question.get("criteria") or {}
        if isinstance(criteria, list):
            criteria = {str(level): text for level, text in enumerate(criteria)}
        if question["type"] != "noul":
            hypotheses = [f"The best answer is: {text or label}" for label, text in criteria.items()]
            shares = self.logits(f"{state}\n{asked}", hypotheses)[:, ENTAILMENT].softmax(0).tolist()
            odds = dict(zip(criteria, shares, strict=True))
            return {"type": question["type"], "choice": max(odds, key=odds.__getitem__), "probabilities": odds}
        if yes := criteria.get("true"):
            row = self.logits(f"{state}\n{subject}", [yes])[0]
        else:
            row = self.logits(state, [subject.partition(": ")[2] or asked])[0]
        return {"type": "noul", "noul": row[[CONTRADICTION, ENTAILMENT]].softmax(0)[1].item()}


def serve(judge: Judge, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def reply(self, status: int, body: object) -> None:
            encoded = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(encoded)))
            self.end_headers()
            self.wfile.write(encoded)

        def do_GET(self) -> None:
            self.reply(200, {"models": [{"name": NAME}]})

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state = request["state"]
            if isinstance(state, dict):
                state = "\n".join(f"{name}: {text}" for name, text in state.items())
            try:
                answers = {key: judge.answer(state, question) for key, question in request["questions"].items()}
            except TooLongError:
                self.reply(400, {"detail": {"error_type": "max_tokens_exceeded"}})
            else:
                self.reply(200, {"model": NAME, "answers": answers})

    HTTPServer(("127.0.0.1", port), Handler).serve_forever()


if __name__ == "__main__":
    serve(Judge(sys.argv[1]), int(sys.argv[2]))
