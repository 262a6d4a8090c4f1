import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zstgan import ZstganError
from zstgan.io.tables import MAX_TEXT_BYTES, read_attribute_table, read_lines
from zstgan.names import Names

CLEAN = {"Blue Jay": [0.5, 12, 0], "robin": [1.25, -3, 1]}
NAMES = ("wing_span", "mass", "crest")


@pytest.fixture
def read(tmp_path):
    def read(content, names=None):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_attribute_table(path, names)

    return read


def values(table):
    return {name: row.tolist() for name, row in table.rows.items()}


@pytest.mark.parametrize(
    "content",
    [
        "class,wing_span,mass,crest\nBlue Jay,0.5,12,0\nrobin,1.25,-3,1",
        "\ufeffclass;wing_span;mass;crest\r\nBlue Jay;0,5;12;0\r\n;;;\r\nrobin;1,25;-3;1\r\n;;;\r\n",
        "Birds, 2024\nExported by;Ann\n\nClass;Wing Span;MASS;crest;\nBlue Jay;0,5;12;0;\nrobin;1,25;-3;1;\n",
        "sep=,\nclass, wing-span, mass, crest\nBlue Jay, 5e-1, 12.0, FALSE\nrobin, 1.25, \u22123, TRUE\n",
        "crest\tmass\twing_span\tclass\n0\t12\t.5\tBlue Jay\n1\t-3\t1.25\trobin\n",
        ',class,wing_span,mass,crest,notes\n0,Blue Jay,"0,5",12,no,loud\n1,robin,"1,25",-3,yes,\n',
        "class,wing_span,mass,crest\nBlue Jay,0.5,12,0\nrobin,1.25,-3,1\nTotal,1.75,9,1",
        "No.,class,wing_span,mass,crest\n1,Blue Jay,0.5,12,0\n,robin,1.25,-3,1\nTotal,,1.75,9,1",
        ",size,,head\n,wing_span,mass,crest\nBlue Jay,0.5,12,0\nrobin,1.25,-3,1\n",
    ],
)
def test_a_table_as_people_save_it_equals_the_clean_one(read, content):
    table = read(content, NAMES)
    assert table.names == NAMES
    assert values(table) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("class,a,b\nx,1,2\n\ny,n/a,2\n", r"table.csv, row 4, column 'a': 'n/a' is not a number"),
        ("class,a,b\nx,1,2\ny,1,\n", "row 3, column 'b': it is empty"),
        ("class,a,b\nx,1,2\ny,1,nan\n", "row 3, column 'b': 'nan' is not a number"),
        ("class,a,b\nx,1,2\ny,1,1e999\n", "row 3, column 'b': '1e999' is too large"),
        ("class,a,b\nx,1,2\ny,0,5,2\n", "row 3: 4 cells under a header of 3"),
        ("class,a,b\nx,0,5,2\ny,0,5,2\n", "row 2: 4 cells under a header of 3"),
        ("class,a,b\nx,1,2\nx,1,3\n", "row 3: 'x' already has a row"),
        ("class,a,b\nx,1,2\n,1,3\n", "row 3: the class name is missing"),
        ("class,a,a\nx,1,2\n", "'a' twice"),
        ('class,a,b\nx,"1,2\ny,1,2\n', "row 2: a quotation mark"),
        ('class,a,b\nx,"1,234",2\n', "row 2: '1,234' may be a fraction or thousands"),
        ("class;a;b\nx;1.234;2\n", "row 2: '1.234' may be a fraction or thousands"),
        ("class;a;b\nx;1.234;2,5\n", "mixes points"),
        ("class,a,b\nx,1,20%\ny,2,5%\n", "row 2, column 'b': '20%' is not a number"),
        ("x,1,2\ny,3,4\n", "needs a header"),
        ("class,a,b\n", "needs a header"),
        ("", "needs a header"),
        ("class,a\ncafé,1\n".encode("cp1252"), "not UTF-8"),
        ("class,a\nx,1\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place_and_cause(read, content, message):
    with pytest.raises(ZstganError, match=message):
        read(content)


@pytest.mark.parametrize("cell", ["1,234,567.5", "1.234.567,5", "1\u00a0234\u00a0567,5"])
def test_thousands_before_a_decimal_mark_are_read(read, cell):
    assert values(read(f"class;a\nx;{cell}")) == {"x": [1234567.5]}


def test_a_target_needs_no_class_column_but_every_attribute(read):
    assert values(read("Mass,crest,wing span\n12,0,0.5\n", NAMES)) == {"table": [0.5, 12, 0]}
    with pytest.raises(ZstganError, match="'crest' is missing"):
        read("mass,wing span\n12,0.5\n", NAMES)
    with pytest.raises(ZstganError, match=r"'creast' is unknown.*nearest are 'crest'"):
        read("mass,creast,wing span\n12,0,0.5\n", NAMES)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(ZstganError, match="limit of 32 MB"):
        read_lines(tmp_path / "huge.txt")


def test_names_are_forgiven_unless_two_fit():
    names = Names(["001.Black_footed_Albatross", "Rose", "rose", "café", "002.Tern", "003.Tern"])
    assert names.find("black-footed  albatross") == "001.Black_footed_Albatross"
    assert names.find("CAFE\u0301") == "café"
    assert [names.find(typed) for typed in ("rose", "ROSE", "tern", "002.tern")] == [
        "rose",
        None,
        None,
        "002.Tern",
    ]


@given(
    classes=st.lists(
        st.text('abé鳥 ,;"=.', min_size=1, max_size=8).map(str.strip).filter(bool),
        min_size=1,
        max_size=5,
        unique=True,
    ),
    width=st.integers(1, 6),
    seed=st.integers(0, 99),
    style=st.sampled_from([",.", ";,", "\t.", "\t,", ";.", ",,"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titled=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_saved_table_reads_back(read, classes, width, seed, style, line_end, quoting, titled, encoding):
    numbers = np.random.default_rng(seed).integers(-9999, 9999, (len(classes), width)) / 4
    text = io.StringIO()
    writer = csv.writer(text, delimiter=style[0], lineterminator=line_end, quoting=quoting)
    if titled:
        writer.writerows([["My birds"] + [""] * width, [""] * (width + 1)])
    writer.writerow(["Class", *(f"a{column}" for column in range(width))])
    for name, row in zip(classes, numbers, strict=True):
        writer.writerow([name, *(str(number).replace(".", style[1]) for number in row)])
    assert values(read(text.getvalue().encode(encoding))) == dict(zip(classes, numbers.tolist(), strict=True))


@given(st.lists(st.sampled_from([*'a1,;.\t"\n\r -\0', "class", "1e99", "\n\n"]), max_size=40).map("".join))
def test_any_text_gives_a_finite_table_or_a_message(read, text):
    try:
        table = read(text)
    except ZstganError as error:
        assert "table.csv" in str(error)
    else:
        assert all(row.shape == (len(table.names),) and np.isfinite(row).all() for row in table.rows.values())


@pytest.mark.parametrize(
    ("name", "first", "step"),
    [
        ("No.", 1, 1),
        ("#", 0, 1),
        ("bird_id", 907, -13),
        ("TaxonKey", 50, 7),
        ("Unnamed: 0", 0, 1),
        ("Lfd", 1, 1),
    ],
)
@pytest.mark.parametrize("class_column", ["class", "bird"])
def test_a_column_that_numbers_the_rows_is_no_attribute(read, name, first, step, class_column):
    rows = [f"{first + step * row},bird {row},{row % 2},{3 + row % 3},{10 + row}" for row in range(8)]
    table = read("\n".join([f"{name},{class_column},red,petal number,length", *rows]))
    assert (table.names, table.ignored) == (("red", "petal number", "length"), (name,))
    assert values(table)["bird 1"] == [1, 4, 11]


def test_a_model_that_learnt_a_numbering_column_still_takes_it(read):
    assert values(read("No.,class,red\n1,a,0\n2,b,1", ("No.", "red"))) == {"a": [1, 0], "b": [2, 1]}
