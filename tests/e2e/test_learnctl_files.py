"""Files as people save them: each teaches what a clean one does, or says what is in doubt."""

import datetime
import gzip
import json
import os
import random
import re

import msgpack
import pytest
from harness import PATIENCE, SHARED
from test_learnctl import Learnctl, await_seen, labelled, rows_of

PUBLIC = SHARED / "files"
NAMES = ["when", "rpm", "cost", "site", "y"]
TARGET = "--target", "y"


@pytest.fixture
def ctl(daemon, tmp_path):
    return Learnctl(daemon.address, tmp_path)


def records(count=80, start=datetime.datetime(2024, 3, 9, 7, 30), hours=5):
    rng = random.Random(2)
    for i in range(count):
        yield [
            start + datetime.timedelta(hours=hours * i),
            rng.randrange(500, 3000),
            round(rng.uniform(-9000, 9000), 2),
            rng.choice(["north", "Zürich", "big hall"]),
            round(rng.uniform(0, 9), 2),
        ]


def table(separator=",", date="{}".format, number=str, cell=str, header=NAMES, rows=None):
    lines = [
        [date(when), number(rpm), number(cost), site, number(y)]
        for when, rpm, cost, site, y in rows or records()
    ]
    return "".join(separator.join(map(cell, line)) + "\n" for line in [header, *lines] if line)


def json_lines(**changes):
    rows = (dict(zip(NAMES, row)) for row in records())
    return "".join(json.dumps(row, default=str, **changes) + "\n" for row in rows)


def dated(form, **options):
    return table(";", date=lambda when: when.strftime(form), **options)


def grouped(thousands, decimal):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): decimal})


def quoted(cell):
    return f'"{cell}"'


def each_row(text, change):
    header, *rows = text.splitlines()
    return "\n".join([header, *(change(i, row) for i, row in enumerate(rows, 1))])


def model_of(ctl, content, *flags):
    """The bytes of the model that a file teaches."""
    ctl.said = ctl("learn", "m", ctl.file(content), "--source", "s", *flags)
    ctl.warned = ctl.errors
    ctl("export", "m", "m.model")
    ctl("drop", "m")
    return (ctl.folder / "m.model").read_bytes()


DIALECTS = {
    "byte order mark": "\ufeff" + table(),
    "CRLF": table().replace("\n", "\r\n"),
    "CR": table().replace("\n", "\r"),
    "no last newline": table().rstrip(),
    "blank lines": "\n,,,\n" + table().replace("\n", "\n \n\n") + ",,,,\n,,\n",
    "padding": table(" ,\t").replace("\n", "  \n"),
    "quotes": table(cell=lambda cell: quoted(f" {cell}")),
    "semicolons": table(";"),
    "tabs": table("\t"),
    "bars": table(" | "),
    "aligned": table(" ", cell=lambda cell: f"{quoted(cell) if ' ' in cell else cell:>24}"),
    "sep line": "sep=^\n" + table("^"),
    "decimal commas": table(";", number=grouped("", ",")),
    "quoted decimal commas": table(number=grouped("", ","), cell=quoted),
    "thousands commas": table(number=grouped(",", "."), cell=quoted),
    "thousands points": table("\t", number=grouped(".", ",")),
    "thousands spaces": table(";", number=grouped("\u202f", ",")),
    "thousands apostrophes": table(";", number=grouped("'", ".")),
    "accounts": table(number=lambda n: f"(${-n})" if n < 0 else f"${n}"),
    "minus signs": table(number=lambda n: str(n).replace("-", "\u2212")),
    "exponents": table(";", number=lambda n: f"{n:.6E}".replace(".", ",")),
    "nameless columns": table().replace("\n", ",,\n"),
    "separators after the rows alone": each_row(table(), lambda i, row: row + ","),
    "separator after the header alone": table().replace("\n", ",\n", 1),
    "row names": each_row(table(), lambda i, row: f'"{3 * i}",{row}'),
    "nameless index": "," + each_row(table(), lambda i, row: f"{i},{row}"),
    "title": "Pumps, north; 2024\n\n" + table(),
    "padded title": "Pumps;;;;\nExported;2024-04-01;;;\n;;;;\n" + table(";"),
    "groups above the names": "time,in,in,in,out\n" + table(),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%-m/%-d/%y %-I:%M:%S %p"),
    "dots": dated("%d.%m.%Y %H.%M.%S"),
    "year first": dated("%Y/%m/%d %H:%M"),
    "zone names": dated("%F %T CEST"),
    "month names": dated("%d-%b-%y %H:%M"),
    "spelt out": dated("%A, %B %-d, %Y %I:%M %P"),
    "JSON Lines": json_lines(),
    "JSON Lines in UTF-8": "\ufeff" + json_lines(ensure_ascii=False).replace("\n", "\r\n\r\n"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_teaches_what_the_clean_file_does(ctl, dialect):
    assert model_of(ctl, table(), *TARGET) == model_of(ctl, DIALECTS[dialect], "--target", "Y")
    assert ctl.warned == ""


def test_the_clean_file_teaches_what_its_values_would(ctl, client):
    said = ctl("learn", "file", ctl.file(table()), *TARGET)
    assert "2 numeric, 1 categorical (site), 1 date or time (when)" in said
    rows = [[msgpack.ExtType(1, str(when).encode()), *rest] for when, *rest in records()]
    client.call("create", model="wire", task="regress")
    features = [dict(zip(NAMES[:-1], row)) for row in rows]
    client.call("learn", model="wire", rows=features, labels=[row[-1] for row in rows])
    assert client.call("status", model="file") == client.call("status", model="wire")


EARLY = list(records(9, hours=24))[:3]
DOUBTS = {
    "--dates day-first": (dated("%d/%m/%Y %H:%M", rows=EARLY), table(rows=EARLY)),
    "--dates month-first": (dated("%m.%d.%Y %H:%M", rows=EARLY), table(rows=EARLY)),
    "--decimal comma": ("a;y\n1.234;1,500\n2.500;3\n", "a,y\n1234,1.5\n2500,3\n"),
    "--decimal point": ('a,y\n"1,234",20\n"2,500",30\n', "a,y\n1234,20\n2500,30\n"),
    "--separator :": ("a:y\n1:20\n3:40\n", "a,y\n1,20\n3,40\n"),
    "--encoding windows-1252": (table().encode("cp1252"), table()),
    "--encoding utf-16": (
        table(rows=list(records(400))).encode("utf-16"),
        table(rows=records(400)),
    ),
}


@pytest.mark.parametrize("flag", DOUBTS)
def test_a_doubt_names_the_flag_that_settles_it(ctl, flag):
    content, clean = DOUBTS[flag]
    assert flag.split()[0] in ctl.fail("learn", "m", ctl.file(content), *TARGET)
    assert ctl.json("list")["models"] == []
    assert model_of(ctl, content, *TARGET, *flag.split()) == model_of(ctl, clean, *TARGET)


def test_thousands_after_hundreds_are_in_doubt(ctl):
    assert "--decimal" in ctl.fail("learn", "m", ctl.file("a\ty\n974\t20\n1.011\t30\n"), *TARGET)


def test_numpy_s_header_and_an_inch_mark(ctl):
    assert model_of(ctl, "# a y\n1.5 20\n2.5 30\n", *TARGET) == model_of(
        ctl, "a,y\n1.5,20\n2.5,30\n", *TARGET
    )
    assert model_of(ctl, 'a\ty\n2" pipe\t20\n', *TARGET) == model_of(
        ctl, 'a,y\n"2"" pipe",20\n', *TARGET
    )


def test_try_hands_on_the_flags(ctl):
    flags = "--format csv --separator '^' --decimal comma --dates day-first --header --skip 1"
    flags += " --encoding latin1"
    data = ctl.file("junk\n" + table("^", number=grouped("", ","), rows=records(300)))
    assert flags in ctl("try", data, *TARGET, *flags.replace("'", "").split())


def test_a_file_without_a_header(ctl):
    numbered = model_of(ctl, table(header=list("01234")), "--target", "4")
    assert model_of(ctl, table(header=[]), "--target", "4") == numbered
    assert "no header" in ctl.said
    assert model_of(ctl, "# a, b, c, d, e, f\n" + table(header=[]), "--target", "4") == numbered
    for content in "1,2,3\n4,5,6\n", "red,big,yes\nblue,small,no\n":
        assert "--no-header" in ctl.fail("learn", "m", ctl.file(content), "--target", "2")
        assert ctl.json("learn", content[0], "data.csv", "--target=2", "--no-header")["seen"] == 2
    assert ctl.json("learn", "m", ctl.file("5,7\n1,2\n"), "--target=7", "--header")["seen"] == 1
    assert "which column holds the label: '0', '1'" in ctl.fail("learn", "m", "data.csv")


def test_a_title_is_passed_over_without_a_target_to_find_the_header_by(ctl):
    ctl("learn", "m", ctl.file(table()), *TARGET)
    clean = ctl("predict", "m", "data.csv")
    for dialect in "title", "padded title", "row names", "aligned":
        assert ctl("predict", "m", ctl.file(DIALECTS[dialect])) == clean
    assert ctl("predict", "m", ctl.file(DIALECTS["groups above the names"]), "--skip=1") == clean


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_midnight_tells_the_day_from_the_month(ctl, form):
    rows = list(records(30, datetime.datetime(2024, 3, 4, 5, 6), hours=1))
    header = ["day;time", *NAMES[1:]]
    clean = model_of(ctl, dated("%F;%T", rows=rows, header=header), *TARGET)
    assert model_of(ctl, dated(form + ";%H.%M.%S", rows=rows, header=header), *TARGET) == clean
    assert ("day-first" if form[1] == "d" else "month-first") in ctl.said


def test_predict_does_not_guess_what_learn_knew(ctl):
    text = dated("%d/%m/%Y %H:%M")
    ctl("learn", "m", ctl.file(text), *TARGET)
    expected = ctl("predict", "m", "data.csv").splitlines()[:3]
    start = ctl.file("".join(text.splitlines(True)[:3]))
    ctl("predict", "m", start, status=1)
    assert "line 2: 'when' is '09/03/2024 07:30'" in ctl.errors and "--dates" in ctl.errors
    assert ctl("predict", "m", start, "--dates", "day-first").splitlines() == expected


def test_pairs_are_read_as_cells_are(ctl):
    ctl("learn", "m", ctl.file(table()), *TARGET)
    clean = ctl.json("predict", "m", "when=2024-03-09T19:30", "cost=1234.5")
    assert clean == ctl.json("predict", "m", "when=9 Mar 2024 7:30 pm", "cost=1.234,5")
    assert clean != ctl.json("predict", "m", "when=9 Mar 2024 7:30 am", "cost=1.234,5")
    assert "--dates" in ctl.fail("predict", "m", "when=9/3/2024")
    assert "--decimal" in ctl.fail("predict", "m", "cost=1,234")


def test_a_date_in_the_other_order_is_refused(ctl):
    totals = ctl.json("learn", "m", ctl.file("d,y\n13/1/24,1\n14/1/24,2\n1/15/24,3\n"), *TARGET)
    assert totals["learned"] == 2 and "day-first" in totals["refused"][0]["message"]


@pytest.mark.parametrize(
    "value", ["1.2.3", "10.0.0.1", "31/02/2024", "25:61", "3-5", "May", "1,2,3"]
)
def test_what_only_resembles_a_date_or_a_number_stays_a_category(ctl, value):
    assert "0 numeric, 1 categorical" in ctl("learn", "m", f"a={value}", "y=2.5", *TARGET)


def test_decimals_are_read_exactly(ctl):
    rng = random.Random(3)
    plain = [f"{rng.uniform(-9, 9) * 10**rng.randrange(9):.{i % 12}f}" for i in range(600)]
    short, long = ("a,y\n" + "".join(f"{n}{end},{n}{end}\n" for n in plain) for end in ["", "e0"])
    assert model_of(ctl, short, *TARGET) == model_of(ctl, long, *TARGET)


@pytest.mark.parametrize("row", [1, 1200])
def test_a_stray_word_is_a_gap(ctl, row):
    def with_cell(cell):
        return "a,y\n" + "".join(f"{cell if i == row else i % 7},{i % 9}.5\n" for i in range(1300))

    assert model_of(ctl, with_cell("NA"), *TARGET) == model_of(ctl, with_cell("oops"), *TARGET)
    assert f"line {row + 2}: 'oops' is text among the numbers of 'a'" in ctl.warned
    assert "1 such cell, taken as missing" in ctl.warned


def test_a_stray_label_and_a_row_of_totals_are_refused(ctl):
    totals = ctl.json(
        "learn", "m", ctl.file(labelled([0, 1] * 20 + ["oops"]) + "Total,20"), *TARGET
    )
    assert [refusal["line"] for refusal in totals["refused"]] == [42, 43]
    assert ctl.json("status", "m")["classes"] == [0, 1]


@pytest.mark.parametrize("form, advice", [("{}.5 kW", "the unit"), ("{} mars 2024 9h30", "a date")])
def test_text_that_will_not_recur_gets_a_warning(ctl, form, advice):
    rows = "".join(f"{form.format(i)},{i}\n" for i in range(20))
    ctl("learn", "m", ctl.file("a,y\n" + rows), *TARGET)
    assert advice in ctl.errors


@pytest.mark.parametrize("month", ["2024-03", "Mar 2024"])
def test_a_month_is_its_first_day(ctl, month):
    first_day = model_of(ctl, "d,y\n2024-03-01,2.5\n", *TARGET)
    assert model_of(ctl, f"d,y\n{month},2.5\n", *TARGET) == first_day


def test_an_unquoted_decimal_comma_is_not_taken_for_a_row_name(ctl):
    assert "has 3 cells" in ctl.fail("learn", "m", ctl.file("a,y\n1,5,2\n2,5,3\n7,1,4"), *TARGET)


def test_an_integer_beyond_64_bits_is_a_number_in_json_too(ctl):
    big = model_of(ctl, f"a,y\n{10**22},2.5\n", *TARGET)
    assert model_of(ctl, json.dumps({"a": 10**22, "y": 2.5}), *TARGET) == big


def test_skipped_rows_are_named(ctl):
    said = ctl("learn", "m", ctl.file("Title\na,b,y\n1,2,\n3,4,5.5\n6,7,NA\n"), *TARGET)
    assert "skipped 2 without 'y' (lines 3, 5)" in said and "commas, from line 2" in said


def test_json_lines_are_flattened(ctl):
    nested = [
        {"id": {"n": i}, "pump": {"temps": [i, i % 3], "on": i > 4}, "out": {"kw": i / 2}}
        for i in range(9)
    ]
    nested[3]["pump"]["temps"][0] = float("nan")
    lines = [json.dumps(each) for each in nested] + ["[1]", '{"a": 1,}', '{"a": 1, "a": 2}', "{}"]
    flat = "pump.temps.0,pump.temps.1,pump.on,out.kw\n"
    flat += "".join(f"{'' if i == 3 else i},{i % 3},{i > 4},{i / 2}\n" for i in range(9))
    ctl("learn", "flat", ctl.file(flat), "--target", "out.kw")
    flags = "--target", "out.kw", "--ignore", "id"
    totals = ctl.json("learn", "nested", ctl.file("\n".join(lines)), *flags)
    assert ([each["line"] for each in totals["refused"]], totals["skipped"]) == ([10, 11, 12], 1)
    assert ctl.json("status", "nested") == ctl.json("status", "flat")
    answers = [json.loads(line) for line in ctl("predict", "flat", "data.csv").splitlines()]
    assert [answer["y"] is None for answer in answers] == [False] * 9 + [True] * 3 + [False]
    assert "not among the columns: 'id.n'" in ctl.fail("learn", "m", "data.csv", "--target", "kw")


def test_libsvm(ctl, client):
    text = "# made up\n+1 qid:4 1:0.5 7:2 # note\n-1\t2:1e-1  7:1 \n-1\n" * 20
    totals = ctl.json("learn", "file", ctl.file(text + "1,2 3:1\n1 3:x\n1 3\n"))
    assert [refusal["line"] for refusal in totals["refused"]] == [81, 82, 83]
    client.call("create", model="wire", task="classify", sparse=True)
    rows = [{"1": 0.5, "7": 2}, {"2": 0.1, "7": 1}, {}]
    client.call("learn", model="wire", rows=rows * 20, labels=[1, -1, -1] * 20)
    assert client.call("status", model="file") == client.call("status", model="wire")
    answers = rows_of(ctl("predict", "file", ctl.file("1:0.5 7:2\n2:0.1 7:1\n")))
    assert [answer[0] for answer in answers] == ["prediction", "1", "-1"]


def test_libsvm_takes_a_target_and_warns_of_a_dense_model(ctl):
    ctl("create", "m", "task=regress", "rule=kaczmarz")
    data = ctl.file("1 1:2 2:3 3:1\n0 1:1\n")
    assert ctl.json("learn", "m", data, "--target", "2", "--ignore", "3")["learned"] == 2
    assert "sparse=true" in ctl.errors
    assert set(ctl.json("weights", "m")["weights"]) == {"label", "1"}


def test_more_names_than_are_remembered_are_all_learnt(ctl):
    ctl("create", "m", "task=regress", "rule=kaczmarz", "sparse=true")
    rows = (" ".join(f"{100 * i + j}:1" for j in range(100)) for i in range(200))
    ctl("learn", "m", ctl.file("".join(f"2.5 {row}\n" for row in rows)), "--ignore", "19999")
    assert set(ctl.json("weights", "m")["weights"]) == {str(i) for i in range(19999)}


UNREADABLE = {
    "zcat": gzip.compress(table().encode()),
    "workbook": b"PK\3\4\x14\0",
    "Parquet": b"PAR1\x15\4",
    "--encoding utf-16le": table().encode("utf-16le"),
    "jq -c '.[]'": json.dumps([{"y": 1}]),
    "jq -c .": json.dumps({"y": 1}, indent=1),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_another_kind_of_file_is_named(ctl, cause):
    assert cause in ctl.fail("learn", "m", ctl.file(UNREADABLE[cause]), *TARGET)


def test_a_wrong_encoding_is_named(ctl):
    words = "learn", "m", ctl.file("a,y\n1,2\né,3\n"), *TARGET, "--encoding"
    assert "line 3: the text is not in --encoding 'ascii'" in ctl.fail(*words, "ascii")
    assert "iconv -l" in ctl.fail(*words, "klingon")


@pytest.mark.parametrize(
    "pieces, flags",
    [
        ([b'{"a": 1, "y": 2.5}\n{"a', b'": 2, "y": 3}\n'], TARGET),
        ([b"2.5 1:1\n3", b" 2:1\n"], ()),
        ([b"1,5;2,5\n", b"2;3\n"], ("--target", "1")),
        (
            [b"\xff\xfea\0,\0y\0\n\0001\0,\0002\0\n\0003", b"\0,\0004\0\n\0"],
            (*TARGET, "--encoding=utf-16"),
        ),
    ],
)
def test_no_format_holds_back_a_slow_pipe(ctl, client, pieces, flags):
    learner = ctl.start("learn", "m", "-", "--task", "regress", *flags)
    for seen, piece in enumerate(pieces, 1):
        os.write(learner.stdin.fileno(), piece)
        await_seen(client, seen)
    assert b"Created" in learner.stdout.readline() and b"Read as" in learner.stdout.readline()
    learner.communicate(timeout=PATIENCE)
    assert learner.returncode == 0


@pytest.mark.parametrize("dialect", ["decimal commas", "JSON Lines"])
def test_a_grown_file_resumes(ctl, dialect):
    whole = model_of(ctl, DIALECTS[dialect], *TARGET)
    start = "".join(DIALECTS[dialect].splitlines(True)[:30])
    ctl("learn", "m", ctl.file(start), *TARGET, "--source", "s")
    assert model_of(ctl, DIALECTS[dialect], *TARGET) == whole and "had sent before" in ctl.said


@pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"the public files are not in {PUBLIC}")
def test_every_public_file_gives_its_count(ctl):
    listed = re.findall(
        r"^\| (\S+) \|.*\|(.*)\| ([\d,]+) \|$", (PUBLIC / "README.md").read_text(), re.M
    )
    assert len(listed) == len(os.listdir(PUBLIC)) - 1
    for name, flags, count in listed:
        flags = "".join(re.findall("`(.*)`", flags)).replace("'", "").split()
        totals = ctl.json("learn", name, PUBLIC / name, *flags)
        assert (f"{totals['learned']:,}", totals["refused"]) == (count, [])
        assert len(ctl.errors.splitlines()) == 1
        ctl("predict", name, PUBLIC / name, *flags)
        assert ctl.errors == ""
