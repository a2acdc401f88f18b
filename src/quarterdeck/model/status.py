"""Where a task or package stands, and why."""

from enum import StrEnum


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    VERIFYING = "verifying"
    FIXING = "fixing"
    NEEDS_USER = "needs_user"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    NEEDS_ATTENTION = "needs_attention"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def working(self) -> bool:
        return self in (Status.RUNNING, Status.VERIFYING, Status.FIXING)

    @property
    def ended(self) -> bool:
        return not self.working and self not in (Status.QUEUED, Status.NEEDS_USER)

    @property
    def glyph(self) -> str:
        return _GLYPHS[self]


_GLYPHS = {
    Status.QUEUED: "·",
    Status.RUNNING: "▶",
    Status.VERIFYING: "◆",
    Status.FIXING: "↻",
    Status.NEEDS_USER: "!",
    Status.SUCCEEDED: "✓",
    Status.FAILED: "✗",
    Status.NEEDS_ATTENTION: "▲",
    Status.CANCELLED: "−",
    Status.INTERRUPTED: "‖",
}


class Reason(StrEnum):
    AGENT_FAILED = "agent_failed"
    APPROVAL = "approval"
    BLOCKED = "blocked"
    CHECKS_FAILED = "checks_failed"
    CONFLICT = "conflict"
    DAEMON_STOPPED = "daemon_stopped"
    DISK_FULL = "disk_full"
    FLAGGED = "flagged"
    HAND_OFF = "hand_off"
    IDLE_TIMEOUT = "idle_timeout"
    INSTANCE_BUSY = "instance_busy"
    INTERNAL_ERROR = "internal_error"
    LANDING_BLOCKED = "landing_blocked"
    LOGIN_REQUIRED = "login_required"
    LOST_RACE = "lost_race"
    MODEL_UNAVAILABLE = "model_unavailable"
    NO_CHANGES = "no_changes"
    NODE_LOST = "node_lost"
    NODE_WAIT = "node_wait"  # queued, though its job has begun and holds a slot
    OVER_BUDGET = "over_budget"
    PICK = "pick"
    REVIEW_FAILED = "review_failed"
    SEND_UNKNOWN = "send_unknown"
    SESSION_LOST = "session_lost"
    SETUP_FAILED = "setup_failed"
    STOP_FAILED = "stop_failed"
    TASK_TIMEOUT = "task_timeout"
    TURN_INTERRUPTED = "turn_interrupted"
    UNCONFIRMED = "unconfirmed"
    USAGE_LIMIT = "usage_limit"


class Halt(Exception):
    """Work cannot go on. Carries what the operator is told."""

    def __init__(self, reason: Reason | None, message: str, status: Status = Status.FAILED) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.status = status
