"""Asking what a confined process can do."""


def script(probes, to):
    return [
        f"if ({probe}) >/dev/null 2>&1; then echo yes; else echo no; fi >> {to}" for probe in probes
    ]


def outcomes(world, probes, **options):
    """For each shell command, whether it succeeded when an agent ran it."""
    task = world.run("\n".join(f"$ {line}" for line in script(probes, "outcomes")), **options)
    assert task.status == "succeeded", task.message
    answers = world.git("show", f"{task.branch}:outcomes").split()
    return {probe: answer == "yes" for probe, answer in zip(probes, answers, strict=True)}


def plant(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
