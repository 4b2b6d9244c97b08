"""Generated PDFs. Places are in points from the top left corner of a 600 by 800 page."""

import textwrap

from tests.samples import encoded, picture

GRANT = "This article is licensed under a Creative Commons Attribution-NonCommercial 4.0 licence."
SENTENCE = "The patients were examined in turn and their findings were written down with care. "


def text(left, top, words, size=10, letters=50):
    lines = textwrap.wrap(words, letters)
    escaped = (line.replace("(", r"\(").replace(")", r"\)") for line in lines)
    shown = " T* ".join(f"({line}) Tj" for line in escaped)
    return f"BT /F {size} Tf {size * 1.2} TL {left} {800 - top - size} Td {shown} ET\n"


def prose(left, top, sentences=4, letters=50):
    return text(left, top, SENTENCE * sentences, letters=letters)


def photo(left, top, width, height):
    return f"q {width} 0 0 {height} {left} {800 - top - height} cm /I Do Q\n"


def box(left, top, width, height, paint="S"):
    return f"{left} {800 - top - height} {width} {height} re {paint}\n"


def opening(doi="10.1000/Example"):
    return (
        text(60, 80, "Cysts of the liver seen by three methods", 18)
        + text(60, 120, f"doi: {doi}" if doi else "A. Author", 8)
        + text(60, 150, "Abstract")
        + prose(60, 180, 12, 100)
        + text(60, 700, GRANT, 8, 120)
    )  # fmt: skip


def write_pdf(path, *pages, trailer=""):
    def stream(entries, data):
        return f"<< {entries} /Length {len(data)} >>\nstream\n".encode() + data + b"\nendstream"

    image = "/Subtype /Image /Width 96 /Height 80 /ColorSpace /DeviceRGB /BitsPerComponent 8"
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Times-Roman >>",
        stream(f"{image} /Filter /DCTDecode", encoded(picture(1), "JPEG")),
    ]
    resources = "/Resources << /Font << /F 3 0 R >> /XObject << /I 4 0 R >> >>"
    for page in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects += [f"<< /Type /Page /Parent 2 0 R {resources} {contents} >>".encode()]
        objects += [stream("", page.encode())]
    data, table = b"%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    table += f"trailer << /Root 1 0 R /Size {len(objects) + 1} {trailer} >>\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data + f"{table}startxref\n{len(data)}\n%%EOF".encode())
    return path
