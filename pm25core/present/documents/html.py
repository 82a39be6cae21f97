"""A document as one printable page that needs nothing else."""

from markupsafe import Markup

from pm25core.present.charts.files import chart_file
from pm25core.present.documents.letterhead import logo_png
from pm25core.present.documents.model import Chart, Document, Maps
from pm25core.present.maps.canvas import canvas_of, names_on_canvas
from pm25core.present.maps.fields import UNDER_CLOUD, DrawnLayer
from pm25core.present.maps.painter import data_uri, png_uri
from pm25core.present.markup import legend, piece, templates
from pm25core.present.text import Text

CHART_WIDTH = 780  # pixels


def html_bytes(document: Document) -> bytes:
    logo = document.letterhead.logo
    page = templates().get_template("sheet.html")
    return page.render(
        document=document,
        text=document.text,
        logo=logo and data_uri("image/png", logo_png(logo)),
        named_map=named_map,
        map_legend=map_legend,
        chart_uri=_chart_uri,
    ).encode()


def named_map(maps: Maps, caption: str, field: DrawnLayer) -> Markup:
    """The browser sets the names, so the server needs no font for them."""
    picture = canvas_of(maps.snapshot, maps.around).picture(field, maps.scale).quantize(255)
    names = [] if maps.around else names_on_canvas(maps.snapshot, maps.worst)
    return piece("named_map", png_uri(picture), caption, names)


def map_legend(maps: Maps, text: Text) -> Markup:
    has_gaps = any(field.layer in UNDER_CLOUD for field in maps.fields.values())
    return legend(maps.scale, maps.legend_title, text, gaps=has_gaps)


def _chart_uri(chart: Chart) -> str:
    return data_uri("image/svg+xml", chart_file(chart.spec | {"width": CHART_WIDTH}, "svg"))
