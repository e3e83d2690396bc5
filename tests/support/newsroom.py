"""Made-up news on three plain subjects, so that tests need no outside data."""

import json
import random

SUBJECTS = {
    "football": (
        ["The striker", "The goalkeeper", "The coach", "The midfielder", "The team captain", "A young defender"],
        ["celebrated", "missed", "dominated", "trained for", "was injured in", "scored twice in"],
        ["the cup final", "the league match", "the penalty shootout", "the football derby", "the semi-final"],
        ["at the stadium", "before cheering fans", "despite the referee", "after half-time", "this season"],
    ),
    "finance": (
        ["The central bank", "The investor", "A hedge fund", "The lender", "The finance ministry", "A bond trader"],
        ["raised", "cut", "forecast", "worried about", "reported", "bet on"],
        ["interest rates", "quarterly profits", "bond yields", "the dividend", "share prices"],
        ["as inflation rose", "on the stock market", "amid recession fears", "in early trading", "for the quarter"],
    ),
    "medicine": (
        ["The surgeon", "A nurse", "The cancer specialist", "The hospital", "A family doctor", "The clinic"],
        ["treated", "diagnosed", "vaccinated", "examined", "operated on", "prescribed drugs to"],
        ["elderly patients", "children with fever", "diabetes sufferers", "the infected patient", "stroke victims"],
        ["in intensive care", "during the clinical trial", "on the ward", "after blood tests", "against the virus"],
    ),
}


def sentence(subject, rng):
    return " ".join(rng.choice(part) for part in SUBJECTS[subject]) + "."


def story(subject, rng, length=8):
    return " ".join(sentence(subject, rng) for _ in range(length))


def articles(count, start=0, subjects=tuple(SUBJECTS)):
    """Article number n is the same whenever it is asked for with the same subjects."""
    return [
        {
            "id": f"{number:04d}",
            "text": story(subjects[number % len(subjects)], random.Random(number)),
            "date": f"2024-03-{number % 5 + 1:02d}T09:00:00Z",
            "url": f"https://www.example.org/{number}",
            "subject": subjects[number % len(subjects)],
        }
        for number in range(start, start + count)
    ]


def articles_with_filler(count):
    """Each has a photo credit, worded too variously to be boilerplate."""
    rng = random.Random(0)
    names = [
        "Ito",
        "Khan",
        "Lund",
        "Meyer",
        "Novak",
        "Okafor",
        "Perez",
        "Quinn",
        "Rossi",
        "Silva",
        "Tanaka",
        "Umar",
        "Varga",
        "Weiss",
        "Young",
    ]
    credits = [f"Photo: {rng.choice('ABCDEFGHJK')}{rng.choice('LMNPRST')} {rng.choice(names)}." for _ in range(count)]
    return [
        article | {"text": f"{article['text']}\n\n{credit}"}
        for article, credit in zip(articles(count), credits, strict=True)
    ]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)
