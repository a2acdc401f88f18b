"""Where agents, set-up and checks run, if not on this machine."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.section import Section

_Word = Annotated[str, Meta(pattern=r"\A[^\x00]+\Z", title="a word")]
_Partition = Annotated[str, Meta(pattern=r"\A[^\s\x00]+\Z", title="a partition's name")]
_Size = Annotated[str, Meta(pattern=r"\A[0-9]+[KMGT]\Z", title="a size such as 4G")]
_Option = Annotated[
    str,
    Meta(pattern=r"\A--[a-z][a-z-]*(=[^\x00]*)?\Z", title="an option as --name or --name=value"),
]
# These would take the job's streams away, run it twice, or put it where it cannot be cancelled.
_OURS = (
    *("--input", "--output", "--error", "--label", "--pty", "--multi-prog", "--test-only"),
    *("--nodes", "--ntasks", "--ntasks-per-node", "--job-name", "--jobid", "--clusters", "--uid"),
)


class LauncherSettings(Section, frozen=True):
    kind: Annotated[
        Literal["local", "slurm", "command"],
        Meta(description="On this machine, through `srun`, or through `command`"),
    ] = "local"
    partition: Annotated[
        _Partition | None, Meta(description="Slurm's partition; unset, its default")
    ] = None
    cpus: Annotated[
        Annotated[int, Meta(ge=1, le=4096)] | None, Meta(description="CPUs for each Slurm job")
    ] = None
    memory: Annotated[_Size | None, Meta(description="Memory for each Slurm job")] = None
    options: Annotated[tuple[_Option, ...], Meta(description="Further options of `srun`")] = ()
    command: Annotated[
        tuple[_Word, ...], Meta(description="A wrapper that runs the words added after it")
    ] = ()

    def __post_init__(self) -> None:
        for name in ("partition", "cpus", "memory", "options"):
            if getattr(self, name) and self.kind != "slurm":
                raise ValueError(f'`{name}` needs kind = "slurm"')
        if bool(self.command) != (self.kind == "command"):
            raise ValueError('`command` and kind = "command" need each other')
        for option in self.options:
            name = option.partition("=")[0]
            if any(ours.startswith(name) for ours in _OURS):  # srun takes abbreviations
                raise ValueError(f"`options` cannot hold {name}: Quarterdeck decides that")
