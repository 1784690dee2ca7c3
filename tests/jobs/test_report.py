import lxml.html
import pandas as pd

from studylens.jobs.evaluate.output import Format, print_evaluations
from studylens.jobs.evaluate.report import Report, new_figure, plain
from studylens.models.names import EVALUATION_COLUMNS

TEXT = "<b>$5 & $6</b>"


def report():
    made, figure = Report(TEXT), new_figure()
    figure.subplots().set_title(plain(TEXT))
    made.heading(TEXT)
    made.table(pd.DataFrame({TEXT: [TEXT]}), TEXT)
    made.figure(figure, TEXT)
    return made.html()


def test_text_stays_text_and_nothing_is_fetched():
    page = lxml.html.fromstring(report())
    assert not page.xpath("//b | //script | //link | //img")
    assert [page.xpath(f"string(//{tag})") for tag in ("h1", "h2", "th", "td", "figcaption")] == [TEXT] * 5
    assert TEXT in page.xpath("//svg//text/text()")


def test_the_same_report_has_the_same_bytes():
    assert report() == report()


def test_evaluations_print_as_a_table_or_as_csv(capsys):
    values = {"auc": 0.8, "auc_low": 0.7, "auc_high": 0.9}
    rows = pd.DataFrame([("styles", "dbn", "=a", *item, 1200) for item in values.items()], columns=EVALUATION_COLUMNS)
    print_evaluations(rows, Format.TABLE)
    assert capsys.readouterr().out.splitlines()[1] == "=a      dbn    1,200  0.800 (0.700, 0.900)"
    print_evaluations(rows, Format.CSV)
    assert capsys.readouterr().out.splitlines()[:2] == [",".join(EVALUATION_COLUMNS), "styles,dbn,'=a,auc,0.8,1200"]
