"""Made-up news on three plain subjects, so that tests need no outside data."""

import json
import random
from itertools import permutations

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


# Three sentences each on football and on finance, and for each subject a word that its topic should list.
ABROAD = {
    "fr": [
        (
            "match",
            "L'attaquant a marqué deux buts pendant le match.",
            "Le gardien de l'équipe a sauvé le match de football.",
            "Les supporters ont rempli le stade pour la finale.",
        ),
        (
            "banque",
            "La banque centrale a relevé ses taux d'intérêt.",
            "L'inflation inquiète la banque et les investisseurs.",
            "Les actions ont chuté à la Bourse de Paris.",
        ),
    ],
    "de": [
        (
            "spiel",
            "Der Stürmer erzielte im Spiel zwei Tore.",
            "Der Torwart der Mannschaft rettete das Spiel.",
            "Die Fans füllten das Stadion für das Finale.",
        ),
        (
            "bank",
            "Die Bank hat die Zinsen erneut erhöht.",
            "Die Inflation beunruhigt die Bank und die Anleger.",
            "Die Aktien fielen an der Börse in Frankfurt.",
        ),
    ],
    "es": [
        (
            "partido",
            "El delantero marcó dos goles en el partido.",
            "El portero del equipo salvó el partido de fútbol.",
            "Los aficionados llenaron el estadio para la final.",
        ),
        (
            "banco",
            "El banco ha subido los tipos de interés.",
            "La inflación preocupa al banco y a los inversores.",
            "Las acciones cayeron en la bolsa de Madrid.",
        ),
    ],
    "ru": [
        (
            "матч",
            "Нападающий забил два гола и выиграл матч.",
            "Вратарь команды спас трудный матч.",
            "Болельщики заполнили стадион перед финалом.",
        ),
        (
            "банк",
            "Вчера банк снова повысил процентные ставки.",
            "Инфляция тревожит банк и инвесторов.",
            "Акции резко упали на бирже.",
        ),
    ],
    "ar": [
        (
            "المباراة",
            "سجل المهاجم هدفين في المباراة.",
            "أنقذ حارس الفريق المباراة في كرة القدم.",
            "ملأ المشجعون الملعب قبل النهائي.",
        ),
        ("البنك", "رفع البنك أسعار الفائدة أمس.", "يقلق التضخم البنك والمستثمرين.", "تراجعت الأسهم في البورصة."),
    ],
    "zh": [
        ("比赛", "前锋在比赛中打进两球。", "球队的守门员挽救了这场比赛。", "球迷在决赛前挤满了球场！"),
        ("央行", "央行上调利率。", "通货膨胀让央行和投资者担忧。", "股市下跌！"),
    ],
    "ja": [
        (
            "試合",
            "フォワードは試合で二つのゴールを決めた。",
            "チームのキーパーが試合を救った。",
            "決勝の前にファンがスタジアムを埋めた。",
        ),
        (
            "銀行",
            "銀行は金利を再び引き上げた。",
            "インフレは銀行と投資家を悩ませている。",
            "株価は市場で大きく下落した。",
        ),
    ],
}


def articles_abroad(language):
    """Twelve: each subject's sentences in every order."""
    space = "" if language in ("zh", "ja") else " "
    return [
        {"id": f"{language}-{subject}-{number}", "text": space.join(order * 2), "subject": subject}
        for subject, (_, *sentences) in zip(SUBJECTS, ABROAD[language], strict=False)
        for number, order in enumerate(permutations(sentences))
    ]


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
