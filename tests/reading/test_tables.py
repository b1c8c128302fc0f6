"""CSV and TSV."""

import pytest

from corpusmill.errors import UserError
from support.packing import delimited, parquet, zipped
from support.reading import read_quickly

TEXTS = ['She said, "no".\nThen; she\tleft | early.', "Grüße aus München", " spaced "]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    "save",
    [
        lambda text, mark: text.encode(),
        lambda text, mark: text.encode("utf-8-sig"),
        lambda text, mark: text.encode("utf-16"),
        lambda text, mark: text.encode("cp1252"),
        lambda text, mark: text.replace("\r\n", "\r").encode(),
        lambda text, mark: text.replace(".\n", ".\r\n").encode(),
        lambda text, mark: f"sep={mark}\r\n{text}".encode(),
        lambda text, mark: f"Export of texts{mark}\r\n\r\n{text}{mark}\r\n\r\n".encode(),
        lambda text, mark: text.replace("\r\n", f"{mark}\r\n").encode(),
        lambda text, mark: text.replace("text", " Text ").rstrip("\r\n").encode(),
    ],
)
def test_csv_as_spreadsheets_save_it(read, delimiter, save):
    result = read(save(delimited(TEXTS, delimiter).decode(), delimiter), "csv")
    assert (result.texts, result.metas, len(result.rows)) == (TEXTS, [{"n": "0"}, {"n": "1"}, {"n": "2"}], 3)


@pytest.mark.parametrize(
    ("content", "settings", "texts"),
    [
        ('n\ttext\n1\t"Go," he said\n2\t"Why\n3\tbecause"\n', {}, ['"Go," he said', '"Why', 'because"']),
        ('n\ttext\n1\t"Go"\n', {"quoted": False}, ['"Go"']),
        ('text\na, text, b\n"c\nd"\n', {}, ["a, text, b", "c\nd"]),
        ("1;a, b\n2;c\n", {"columns": ["n", "text"]}, ["a, b", "c"]),
        ("n:text\n1:a,b\n", {"delimiter": ":"}, ["a,b"]),
        ("n,text\n1,a\n\ufeffn,text\n2,b\n", {}, ["a", "b"]),
        ('n, text\n1, "a, b"\n2, c\n', {}, ["a, b", "c"]),
        ("n,text\n1," + "x" * 200_000, {}, ["x" * 200_000]),
    ],
    ids=["bare quotes", "unquoted", "one column", "no header", "delimiter", "joined", "spaces", "long cell"],
)
def test_csv_dialects(read, content, settings, texts):
    assert read(content, "csv", **settings).texts == texts


@pytest.mark.parametrize("part_mb", [256, 0.00002])
def test_a_broken_row_takes_no_other_with_it(read, part_mb):
    result = read('n,text\n1,a\n2,"open\n3,"b"\n4,c,d\n5\n6,"e\ne"\n7,"cut\n8,f\n', "csv", part_mb=part_mb)
    assert result.texts == ["a", "b", "e\ne", "f"]
    assert [place["line"] for place in result.report["bad_records"]] == [3, 5, 6, 9]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;kind;body\n1;text;a\n", "present are: 'id', 'kind', 'body'"),
        ("text,text\na,b\n", "two columns are called 'text'"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "office document"),
        (parquet({"text": ["a"]}), "format: parquet"),
    ],
    ids=["no column", "two columns", "xlsx", "parquet"],
)
def test_csv_refusals(read, content, message):
    with pytest.raises(UserError, match=f"^input.*{message}"):
        read(content, "csv")


#: Rows that push what follows them out of the sample.
FILLER = "x" * 100_000
PAST_THE_SAMPLE = 11


def places(name, heading, rows):
    """The file with its odd rows at the start, and with them past the sample: each with the rows before them."""
    filler = {"id,text": f"0,{FILLER}\n", "id\ttext": f"0\t{FILLER}\n", "text": f"{FILLER}\n"}[heading]
    return [({name: f"{heading}\n{filler * count}{rows}"}, count) for count in (0, PAST_THE_SAMPLE)]


@pytest.mark.parametrize(
    ("name", "heading", "rows", "settings", "texts"),
    [
        ("a.csv", "id,text", "1,One\nID,Text\n2,Two\n", {}, ["One", "Two"]),
        ("a.csv", "id,text", '1,One\n\ufeff"id","text"\r\n2,Two\n', {}, ["One", "Two"]),
        ("a.csv", "id,text", "1,text\n2,id\n", {}, ["text", "id"]),
        ("a.tsv", "text", "One, two\nThree\n", {}, ["One, two", "Three"]),
        ("a.tsv", "text", '"One," he said\nThree\n', {}, ['"One," he said', "Three"]),
        ("a.tsv", "id\ttext", '1\t"One," he said\n2\tA 12" nail\n', {}, ['"One," he said', 'A 12" nail']),
        ("a.tsv", "id\ttext", '1\t"One\nTwo"\n2\t"Say ""no"""\n', {}, ["One\nTwo", 'Say "no"']),
        ("a.tsv", "id\ttext", '1\t{"a": "\\"b\\""}\n', {}, ['{"a": "\\"b\\""}']),
        ("a.tsv", "id\ttext", '1\t"Open\n2\tMiddle\n3\tA 12"\n', {"quoted": False}, ['"Open', "Middle", 'A 12"']),
        ("a.tsv", "id\ttext", '1\t"Open\n2\tA 12"\n', {"quoted": True}, ["Open\n2\tA 12"]),
        ("a.csv", "id,text", '1,"In, C:\\"\n2,b\n3,"c, d"\n4,""\n', {}, ["In, C:\\", "b", "c, d", ""]),
        ("a.csv", "id,text", '1,"Write \\""a\\"""\n', {}, ['Write \\"a\\"']),
        ("a.csv", "id,text", '1,"C:\\"\n2,A 12"\n', {"escape": "double"}, ["C:\\", 'A 12"']),
        ("a.csv", "id,text", '1,"a,\\\\"\n2,b\\\\\n', {"escape": "spark"}, ["a,\\", "b\\\\"]),
        ("a.csv", "id,text", "1,a\\, b\\\nc\\\\\n2,\\d\n", {"escape": "backslash"}, ["a, b\nc\\", "\\d"]),
    ],
)
def test_odd_rows_are_read_alike_wherever_they_lie(read, name, heading, rows, settings, texts):
    for files, before in places(name, heading, rows):
        result = read(files, "csv", part_mb=0.6, **settings)
        assert (result.texts[before:], len(result.rows), result.warnings) == (texts, before + len(texts), [])


@pytest.mark.parametrize(
    ("name", "heading", "rows", "line", "setting"),
    [
        ("a.csv", "id,text", "1,One\ntext,id\nTwo,2\n", 3, "another order"),
        ("a.csv", "id,text", "1,One\n2,Two\ntext,key\nThree,3\n", 4, "another order"),
        ("a.tsv", "id\ttext", '1\t"Open\n2\tMiddle\n3\tA 12"\n', 2, "`quoted: false`"),
        ("a.tsv", "id\ttext", '1\t"Go"\n2\tStay\n', 2, "`quoted: true`"),
    ],
)
def test_rows_with_two_readings_are_refused_wherever_they_lie(read, name, heading, rows, line, setting):
    for files, before in places(name, heading, rows):
        with pytest.raises(UserError, match=f"^{name}, line {line + before}: .*{setting}"):
            read(files, "csv")


@pytest.mark.parametrize(
    ("name", "heading", "row", "text"),
    [
        ("a.csv", "id,text", '1,"He said \\"hi\\" twice"\n', 'He said "hi" twice'),
        ("a.csv", "text", '"He said \\"hi\\"\nand left"\n', 'He said "hi"\nand left'),
        ("a.csv", "text", '"He said\n\\"hi\\" and\nleft"\n', 'He said\n"hi" and\nleft'),
        ("a.csv", "text", '"A 12\\"\nlong\nnail"\n', 'A 12"\nlong\nnail'),
        ("a.tsv", "text", '"A 12\\"\n"\n', 'A 12"\n'),
        ("a.tsv", "id\ttext", '1\t"He said \\"hi\\" twice"\n', 'He said "hi" twice'),
        ("a.tsv", "text", '"He said \\"hi\\"\nand left"\n', 'He said "hi"\nand left'),
    ],
)
def test_sparks_backslashes_need_their_setting(read, name, heading, row, text):
    for files, before in places(name, heading, row + ("Two\n" if heading == "text" else f"2{heading[2]}Two\n") * 200):
        with pytest.raises(UserError, match=rf"^{name}, line \d+: .*`escape: spark`"):
            read(files, "csv")
        assert read(files, "csv", escape="spark").texts[before:] == [text] + ["Two"] * 200


def test_an_escaped_quote_is_noticed_wherever_a_block_ends(tmp_path):
    (path := tmp_path / "a.csv").write_text('text\nOne\n"A 12\\"\nlong\nnail"\nTwo\n')
    for block_bytes in range(1, 30):
        with pytest.raises(UserError, match=r"line 3: .*`escape: spark`"):
            read_quickly(path, "csv", block_bytes)


def test_a_cell_that_the_sample_cuts_off_is_no_open_quote(read):
    text = f"{FILLER}\n" * PAST_THE_SAMPLE
    assert read({"a.tsv": f'id\ttext\n1\t"{text}"\n2\tTwo\n'}, "csv").texts == [text, "Two"]


COLUMNS = {"columns": ["id", "text"]}


@pytest.mark.parametrize(
    ("name", "content", "settings", "texts", "warning"),
    [
        ("a.tsv", "1\tOne, two\n2\tThree, four\n", COLUMNS, ["One, two", "Three, four"], ""),
        ("a.csv", '1,"One; two"\n', COLUMNS, ["One; two"], ""),
        ("a.csv", "sep=;\r\n1;One, two\r\n", COLUMNS, ["One, two"], ""),
        ("a.csv", "ID,Text\n1,One\n", COLUMNS, ["One"], ""),
        ("a.csv", "id,body\n1,One\n", COLUMNS, ["body", "One"], "line 1 looks like a header"),
        ("a.csv", "key,body\n1,One\n", COLUMNS, ["body", "One"], "line 1 looks like a header"),
        ("a.csv", "id,body\n1,One\n", COLUMNS | {"header_line": 1}, ["One"], ""),
        ("a.csv", "id,text\n1,One\nkey,text\n2,Two\n", {}, ["One", "Two"], "header of a joined file"),
        ("a.csv", "kind,text\nverb,run\nnoun,text\n", {}, ["run", "text"], "name of its column was kept"),
        ("a.csv", "Bring a pen, text, and paper\nOne, two, three\n", {}, ["two"], "reads like a sentence"),
        ("a.csv", "Text,2024\nid,text\n1,One\n", {"header_line": 2}, ["One"], ""),
        ("a.csv", "n,kind,text\n1,a,One\n2,b,Two\nNA,text,Three\n", {}, ["One", "Two", "Three"], ""),
        ("a.csv", "Notes;Text;Draft\nid;lang;text\n1;en;One\n", {"header_line": 2}, ["One"], ""),
        ("a.csv", "Key,Kind,Text\na,text,One\nb,text,Two\n", {}, ["One", "Two"], ""),
        ("a.csv", 'Key,Text\na,"One\ntext,id\nTwo"\n', {}, ["One\ntext,id\nTwo"], ""),
        ("a.csv", "text,2023,2024\nOne,1,2\n", {}, ["One"], ""),
        ("a.csv", 'text,"Row\nnumber"\nOne,1\n', {}, ["One"], ""),
        ("a.csv", '"sep=:"\nid:text\n1:One, two\n', {}, ["One, two"], ""),
        ("a.tsv", "id,text\n1,One\n", {}, ["One"], ""),
        ("a.tsv", '"id"\t"text"\n1\t"One"\n', {}, ["One"], ""),
        ("a.tsv", '1\t"One"\n2\t"Two"\n', COLUMNS, ["One", "Two"], ""),
        ("a.tsv", 'id\ttext\r\n1\t"One, two"\r\n2\tThree\r\n', {}, ["One, two", "Three"], ""),
        ("a.tsv", 'id\ttext\n1\t"Go"\n2\tA 12" nail\n', {}, ['"Go"', 'A 12" nail'], ""),
        ("a.tsv", 'text\n"One\nTwo"\nThree\n', {}, ["One\nTwo", "Three"], "`quoted: false`"),
    ],
)
def test_headers_and_delimiters(read, name, content, settings, texts, warning):
    result = read({name: content}, "csv", **settings)
    assert (result.texts, len(result.rows)) == (texts, len(texts))
    assert [warning in given and name in given for given in result.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.tsv", "Bring a pen, text, and paper\nOne, two, three\n", {}, "name its `columns`"),
        ("a.csv", "1;One, two\n2;Three, four\n", COLUMNS, "line 1: both ',' and ';'.*`delimiter`"),
        ("a.csv", "Text,2024\nid,text\n1,One\n", {}, "line 1 or line 2 could be the header.*`header_line`"),
        ("a.csv", "Quarterly notes;Text;Draft\nid;lang;text\n1;en;One\n", {}, "line 1 or line 2.*`header_line`"),
        ("a.csv", "Notes;text;Draft;Two\n\nBy Ann\nid; lang; text\n1; en; One\n", {}, "line 1 or line 4"),
        ("a.csv", "Notes;Text;Draft\nAuthor;Ann;2024\nid;lang;text\n1;en;One\n", {}, "line 1 or line 3"),
        ("a.csv", "Notes;Draft;Text\nid;lang;text\n1;en;One\n", {}, "line 1 or line 2"),
        ("a.csv", "Notes, Text, Draft\nid;lang;text\n1;en;One\n", {}, "line 1 or line 2"),
        ("a.csv", "Text\nid,text\n1,One\n", {}, "line 1 or line 2 could be the header"),
        ("a.csv", "Text,Export\nid,text\n1,One\n", {}, "line 2: .*`header_line`"),
        ("a.csv", "Export,2024\nid,text\n1,One\n", {}, "set `header_line: 2`"),
        ("a.csv", "id,text\n1,One\\, two\n", {}, "`escape: backslash`"),
        ("a.csv", "text,id\nOne,1\n", COLUMNS, "line 1: .*another order"),
    ],
)
def test_an_unclear_start_is_refused(read, name, content, settings, message):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        read({name: content}, "csv", **settings)


def test_a_whole_number_is_one_id_however_a_table_spells_it(read):
    def ids(cells):
        return [row["id"] for row in read("id;text\n" + f"{cells};a\n", "csv", id_field="id").rows]

    typed = [row["id"] for row in read('{"id": 1001, "text": "a"}', id_field="id").rows]
    assert ids("1001") == ids("1001.0") == ids("1001,00") == ids("1001.000") == typed
    distinct = ["1", "01", "01.0", "1.000", "1,000", "1.1", "1.10", "v1.0"]
    assert len({identity for cell in distinct for identity in ids(cell)}) == len(distinct)
