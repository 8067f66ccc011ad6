"""The season's record: a page that prints as a sheet, and its two tables as CSV files."""

from flask import Blueprint, Response, abort, g, render_template, request

from leafwatch.base.times import parse_time
from leafwatch.node.season_record import INFECTION_COLUMNS, SPRAY_COLUMNS, diaries, infection_rows, spray_rows
from leafwatch.store.export import as_csv
from leafwatch.web.context import context

YEARS_OFFERED = 10  # a clock that was wrong may have dated hours in 1970
_FROM_THE_SETTINGS = ("authorisation", "dose", "area_ha", "parcel")

routes = Blueprint("record", __name__)


@routes.get("/record")
def record() -> str:
    node, year = context().node, chosen_year()
    books = diaries(node.config, node.store)
    sprays = spray_rows(books, node.config.words, year)
    sprayed = (each.time for book in books.values() for each in book.diary.sprays)
    first_hour = [
        parse_time(each.fields["time"]) for each in [next(node.store.oldest_first("hour"), None)] if each
    ]
    first_year = min(each.astimezone(node.config.zone).year for each in [g.now, *sprayed, *first_hour])
    this_year = g.now.astimezone(node.config.zone).year
    return render_template(
        "record.html",
        year=year,
        years={each: each for each in range(this_year, max(first_year, this_year - YEARS_OFFERED) - 1, -1)},
        sprays=sprays,
        infections=infection_rows(books, node.current_seasons(), node.store, year, g.now),
        lacking=[name for name in _FROM_THE_SETTINGS if not all(row[name] for row in sprays)],
        titles={each.name: each.title for each in node.config.watched},
        parse_time=parse_time,
    )


@routes.get("/record/<any(sprays, infections):table>.csv")
def download(table: str) -> Response:
    node, year = context().node, chosen_year()
    config, books = node.config, diaries(node.config, node.store)
    if table == "sprays":
        content = as_csv(spray_rows(books, config.words, year), SPRAY_COLUMNS, config.zone)
    else:
        rows = infection_rows(books, node.current_seasons(), node.store, year, g.now)
        content = as_csv(rows, INFECTION_COLUMNS, config.zone)
    disposition = f"attachment; filename={table}-{year}.csv"
    return Response(content, mimetype="text/csv", headers={"Content-Disposition": disposition})


def chosen_year() -> int:
    year: int = request.args.get("year", g.now.astimezone(context().node.config.zone).year, int)
    return year if 1970 <= year < 2100 else abort(404)
