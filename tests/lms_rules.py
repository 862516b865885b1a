"""What each LMS makes of an upload, by the import rules in its source or documentation."""

import csv
import io
import re
import zipfile


def _rows(data, separator=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator))


def canvas_grades(data):
    """{(user, assignment): cell} for every cell, since even a blank one is a change."""
    header, *rows = _rows(data, ";" if b";" in data.partition(b"\n")[0] else ",")
    section = header.index("Section")
    assert header[:2] == ["Student", "ID"]
    assert header[2:section] in ([], ["SIS Login ID"], ["SIS User ID", "SIS Login ID"])
    ids = [re.fullmatch(r".* ?\((\d+)\)", title)[1] for title in header[section + 1 :]]
    students = [row for row in rows if "Points Possible" not in row[0]]
    return {(row[1], id_): cell for row in students for id_, cell in zip(ids, row[section + 1 :])}


def moodle_grades(data):
    """{participant: grade}. Blank grades, and those out of range, are skipped."""
    header, *rows = _rows(data)
    assert {"Identifier", "Grade", "Last modified (grade)"} <= set(header)
    found = [dict(zip(header, row)) for row in rows]
    return {
        row["Identifier"][len("Participant ") :]: row["Grade"]
        for row in found
        if row["Grade"] and 0 <= float(row["Grade"]) <= float(row["Maximum Grade"] or "inf")
    }


def brightspace_grades(data):
    """{(username or id, item): grade}."""
    header, *rows = _rows(data)
    ids = [at for at, title in enumerate(header) if title in ("OrgDefinedId", "Username")]
    assert ids and header[-1] == "End-of-Line Indicator" and all(row[-1] == "#" for row in rows)
    items = {
        at: re.fullmatch("(.+) Points Grade", header[at])[1]
        for at in range(len(ids), len(header) - 1)
    }
    return {(row[ids[-1]].lstrip("#"), item): row[at] for row in rows for at, item in items.items()}


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def canvas_feedback(path, attachments):
    """{user: (the name that they see, content)}, given {user: {attachment: its name}}."""
    received = {}
    for name, content in entries(path).items():
        parts = name.rpartition("/")[2].split("_")
        user, attachment = [part for part in parts if part.isdigit()][:2]
        assert not parts[-1].startswith("link") and user not in received
        received[user] = attachments[user][attachment], content
    return received


def moodle_feedback(path, members):
    """{participant: content}, given the participants whom each id in a folder's name stands for."""
    received = {}
    for name, content in entries(path).items():
        folder, file = name.split("/")
        _, id_, subtype, plugin = folder.split("_", 4)[:4]
        assert (subtype, plugin) == ("assignsubmission", "file") and file[0] not in ".~"
        received |= dict.fromkeys(members[id_], content)
    return received


def brightspace_feedback(path, names):
    """{user: content}, given each user's name, which must be in their folder's."""
    received = {}
    for name, content in entries(path).items():
        user, called = re.fullmatch(r"(\d+)-\d+ - (.+?)(?: - [^/]+)?/[^/]+", name).groups()
        assert called == names[user]
        received[user] = content
    return received
