"""Streams each public file through the daemon, and prints its scores beside the peers'."""

import statistics
import sys
import tempfile

from harness import BUILD, SHARED, Daemon
from public import frozen_scores, load, peers_scores, progressive_score
from simulation import RULES, Pupil, calibration_error, coverage

FOLDER = SHARED / "streams"
HISTORY = 4


def table(title, columns, lines, means):
    """Prints lines of a name and numbers, then the geometric mean of the columns in `means`."""
    print(f"\n{title}\n\n{'stream':14}" + "".join(f"{column:>14}" for column in columns))
    cells = []
    for name, *numbers in lines:
        print(f"{name:14}" + "".join(f"{number:14.4g}" for number in numbers), flush=True)
        cells.append(numbers)
    summary = [
        f"{statistics.geometric_mean(numbers):14.3f}" if column in means else " " * 14
        for column, numbers in zip(columns, zip(*cells))
    ]
    print(f"{'geometric mean':14}" + "".join(summary).rstrip())


def default_model(client, peers):
    for peer in peers:
        rows, labels = load(FOLDER, peer)
        replies = (
            Pupil(client, peer["task"]).serve(rows, labels, peer["delay"])
            if peer["delay"]
            else None
        )
        if replies:
            predictions = [reply["y"] for reply in replies]
        else:
            predictions = Pupil(client, peer["task"]).learn(rows, labels)
            replies = Pupil(client, peer["task"]).serve(rows, labels)
        score = progressive_score(peer, predictions, labels)
        judge = coverage if peer["task"] == "regress" else calibration_error
        rivals = [peer[rival] for rival in ("best-online", "retrained-boosting", "prototype")]
        yield peer["stream"], score, *(score / r for r in rivals), judge(
            replies[100:], labels[100:]
        )


def with_history(client, peers):
    for peer in peers:
        rows, labels = load(FOLDER, peer)
        predictions = Pupil(client, peer["task"], history=HISTORY).learn(rows, labels)
        score = progressive_score(peer, predictions, labels)
        yield peer["stream"], score, score / peer["last-value"]


def linear_rules(client, peers, rules):
    for peer in peers:
        rows, labels = load(FOLDER, peer)
        pupils = [Pupil(client, peer["task"], **RULES[rule]) for rule in rules]
        scores = [progressive_score(peer, pupil.learn(rows, labels), labels) for pupil in pupils]
        yield peer["stream"], *(s / peer[rival] for rival in ("vw", "river-linear") for s in scores)


def frozen(client, peers):
    for peer in peers:
        recent, held_out, learning_on = frozen_scores(client, peer, *load(FOLDER, peer))
        yield peer["stream"], recent, held_out, held_out / recent, held_out / learning_on


def report(client):
    peers = peers_scores(FOLDER)
    prompt, late = [p for p in peers if not p["delay"]], [p for p in peers if p["delay"]]
    timed = {peer["stream"] for peer in late} | {"engine"}
    ratios = ["/best online", "/boosting", "/prototype"]
    print(
        "A score is the RMSE or the error rate in percent, from row 101 on. The last column is the"
    )
    print("intervals' coverage, or for classes the calibration error.")
    for title, part in ("Labels at once", prompt), ("Labels 48 rows late", late):
        table(title, ["score", *ratios, "honesty"], default_model(client, part), ratios)

    in_order = [peer for peer in prompt if peer["stream"] in timed]
    lines = with_history(client, in_order)
    table(f"With history {HISTORY}", ["score", "/last value"], lines, ["/last value"])

    rules = ["linear", "kaczmarz", "bregman"]
    columns = [f"{rule}/{rival}" for rival in ("vw", "riv") for rule in rules]
    table("The linear rules", columns, linear_rules(client, prompt, rules), columns)

    lines = frozen(client, [peer for peer in prompt if peer["stream"] not in timed])
    ratios = ["/recent", "/learning on"]
    table("Frozen after 80% of an unordered stream", ["recent", "the rest", *ratios], lines, ratios)


def main():
    if not FOLDER.is_dir():
        sys.exit(f"The streams are not in {FOLDER}; set LEARND_SHARED to the folder above them.")
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch, Daemon(
        scratch, *sys.argv[1:]
    ) as daemon:
        with daemon.connect() as client:
            report(client)


if __name__ == "__main__":
    main()
