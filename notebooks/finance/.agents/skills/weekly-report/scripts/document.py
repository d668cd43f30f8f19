"""The report's page: a summary, the totals, a chart of the days, and the products."""

import io
from collections.abc import Sequence

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Inches
from matplotlib.figure import Figure
from week import Totals, Week, add_up, dollars

BLUE, RED = "#2f6690", "#c8553d"


def build_document(week: Week, before: Week) -> Document:
    document = docx.Document()
    document.styles["Normal"].font.name = "Calibri"
    page = document.sections[0]
    page.top_margin = page.bottom_margin = Inches(0.8)
    document.core_properties.author = document.core_properties.comments = ""
    document.add_heading(f"Sales report, {week.name}", 0)
    document.add_paragraph(_summary(week, before))
    weeks = [(each.name.capitalize(), add_up(each.orders)) for each in (week, before) if each.orders]
    _add_table(document, "Week", weeks)
    document.add_heading("By day")
    document.add_picture(_chart(week), width=Inches(6))
    document.add_heading("By product")
    _add_table(document, "Product", [*week.by_product(), ("Total", add_up(week.orders))])
    return document


def _summary(week: Week, before: Week) -> str:
    net, earlier = add_up(week.orders).net, add_up(before.orders).net
    text = f"Net revenue from {week.days[0]:%d %B} to {week.days[-1]:%d %B %Y} was {dollars(net)}"
    if earlier > 0:
        text += f", {'up' if net >= earlier else 'down'} {abs(net / earlier - 1):.1%} on the week before"
    last = max(order.day for order in week.orders)
    return f"{text}." if last == week.days[-1] else f"{text}. The week's last order is from {last:%A}."


def _add_table(document: Document, subject: str, rows: Sequence[tuple[str, Totals]]) -> None:
    table = document.add_table(0, 5, "Light List Accent 1")
    lines = [(name, str(row.count), *map(dollars, (row.sales, row.refunds, row.net))) for name, row in rows]
    table.autofit = False
    for index, column in enumerate(table.columns):
        column.width = Inches(1.05 if index else 1.8)
    for line in [(subject, "Orders", "Sales", "Refunds", "Net"), *lines]:
        for index, (cell, text) in enumerate(zip(table.add_row().cells, line, strict=True)):
            cell.text = text
            cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT if index else WD_ALIGN_PARAGRAPH.LEFT


def _chart(week: Week) -> io.BytesIO:
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes = figure.subplots()
    labels, totals = [f"{day:%a} {day.day}" for day in week.days], [week.on(day) for day in week.days]
    for name, colour in (("sales", BLUE), ("refunds", RED)):
        amounts = [getattr(day, name) for day in totals]
        bars = axes.bar(labels, list(map(float, amounts)), color=colour, label=name.capitalize())
        axes.bar_label(bars, [f"{amount:,.0f}" if amount else "" for amount in amounts], padding=2)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(y=0.12)
    axes.set_ylabel("Dollars")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=180)
    return picture
