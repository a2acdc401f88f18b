"""Reports as files, whole, for when a result has only a part of one."""

import os

import msgspec

from quarterdeck.config.edit import write_text
from quarterdeck.model.report import as_markdown, verdict_sections
from quarterdeck.model.task import Attempt, Verdict
from quarterdeck.protocol import public
from quarterdeck.protocol.events import Report
from quarterdeck.protocol.public import Json
from quarterdeck.system.paths import Home


def of_round(home: Home, report: Report, number: int, attempt: Attempt) -> tuple[str, Json]:
    """The Markdown, and the files."""
    text = as_markdown(report.task, [attempt])
    data = public.report(Report(report.task, report.plan, (attempt,)))
    return text, _write(home, f"{report.task.id}.{number}", text, data)


def of_verdict(home: Home, verdict: Verdict) -> tuple[str, Json]:
    text = "\n\n".join((verdict.message, *verdict_sections(verdict.checks, verdict.findings)))
    return text, _write(home, f"verify.{os.urandom(6).hex()}", text, public.verdict(verdict))


def _write(home: Home, name: str, text: str, data: Json) -> Json:
    stem = os.path.join(home.folder("reports"), name)
    write_text(f"{stem}.md", f"{text}\n")
    write_text(f"{stem}.json", f"{msgspec.json.encode(data).decode()}\n")
    return {"md": f"{stem}.md", "json": f"{stem}.json"}
