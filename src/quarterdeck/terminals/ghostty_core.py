"""The fast core: libghostty-vt, through pyghostty's raw C interface."""

import json
import weakref
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, Self

from pyghostty import Terminal, ffi, lib
from pyghostty._ffi import check, union_fn
from pyghostty.core import init_sized, read_buf

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import (
    DEFAULT_COLOUR,
    MAX_COLUMNS,
    PLAIN,
    RGB,
    CoreName,
    Cursor,
    CursorShape,
    Mode,
    Pen,
    Row,
    Run,
)
from quarterdeck.terminals.core import Reply, row_of
from quarterdeck.terminals.ghostty_limits import Limits

GRAPHEME_CLUSTERING = 2027  # without it an emoji sequence is as wide as its parts
_UNFINISHED_BYTES = 64 * 1024  # a copy can be made within a sequence of up to this length
# What a program that asks is told of the default colours, so that it picks a dark theme.
_FOREGROUND, _BACKGROUND = (224, 224, 224), (18, 18, 18)

_BITS = json.loads(ffi.string(lib.ghostty_type_json()))["types"]["GhosttyCell"]["bits"]
(_TAG, _TAG_MASK), (_CONTENT, _CONTENT_MASK), (_STYLE, _STYLE_MASK), (_WIDE, _WIDE_MASK) = (
    (_BITS[field]["lsb"], (1 << _BITS[field]["width"]) - 1)
    for field in ("content_tag", "content", "style_id", "wide")
)
_CODE_POINT = 0x1FFFFF
# The bits that are clear in a row of narrow, unstyled characters.
_NOT_PLAIN = int.from_bytes(
    (~(_CODE_POINT << _CONTENT)).to_bytes(8, "little", signed=True) * MAX_COLUMNS, "little"
)
_MODES = tuple(map(int, Mode))
_CLUSTER = lib.GHOSTTY_CELL_CONTENT_CODEPOINT_GRAPHEME
_PALETTE_BLANK = lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE
_DOUBLE, _SECOND_HALF = lib.GHOSTTY_CELL_WIDE_WIDE, lib.GHOSTTY_CELL_WIDE_SPACER_TAIL
_SHAPES: dict[int, CursorShape] = {
    lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_BAR: "bar",
    lib.GHOSTTY_RENDER_STATE_CURSOR_VISUAL_STYLE_UNDERLINE: "underline",
}
# In the order of model.terminal.ATTRIBUTES.
_ATTRIBUTES = (
    *("bold", "faint", "italic", "underline"),
    *("blink", "inverse", "invisible", "strikethrough"),
)

# cffi cannot pass a union by value; this struct has the layout of GhosttyTerminalScrollViewport.
ffi.cdef("typedef struct { int tag; uint64_t row; uint64_t padding; } QuarterdeckScroll;")
_scroll = union_fn(
    "ghostty_terminal_scroll_viewport", "void(*)(GhosttyTerminal, QuarterdeckScroll)"
)


class GhosttyCore:
    name: CoreName = "ghostty"

    def __init__(self, columns: int, rows: int, reply: Reply) -> None:
        self._terminal = Terminal(columns, rows, fg=_FOREGROUND, bg=_BACKGROUND)
        self._terminal.on_reply(reply)
        self._handle = self._terminal._t[0]
        self._limits = Limits(columns, rows, partial(_limit, self._terminal))
        self._set("KITTY_IMAGE_STORAGE_LIMIT", ffi.new("uint64_t*", 0))  # nothing paints images
        self._set("CONTINUATION_MAX_BYTES", ffi.new("size_t*", _UNFINISHED_BYTES))
        self.title, self.rang = "", False
        this = weakref.proxy(self)  # with no cycle, the scrollback is freed along with the core
        self._callbacks = {
            "BELL": ffi.callback("GhosttyTerminalBellFn", lambda *_: setattr(this, "rang", True)),
            "TITLE_CHANGED": ffi.callback(
                "GhosttyTerminalTitleChangedFn", lambda *_: this._read_title()
            ),
        }
        for option, callback in self._callbacks.items():
            self._set(option, callback)
        self._mode = ffi.new("GhosttyTerminalModeConfig*")
        self._history, self._flags = ffi.new("size_t*"), ffi.new("uint8_t*")
        clustering = ffi.new("GhosttyTerminalModeConfig*", (GRAPHEME_CLUSTERING, True))
        self._set("MODE_DEFAULT", clustering)
        self._set("MODE", clustering)
        self._state = _owned("GhosttyRenderState", "ghostty_render_state")
        self._row = _owned("GhosttyRenderStateRowIterator", "ghostty_render_state_row_iterator")
        self._cells = _owned("GhosttyRenderStateRowCells", "ghostty_render_state_row_cells")
        self._y, self._raw = ffi.new("uint16_t*"), ffi.new("GhosttyCellsView*")
        self._style = init_sized("GhosttyStyle")
        self._cursor = init_sized("GhosttyRenderStateCursor")
        self._rows: list[Row] = [()] * rows

    def feed(self, data: bytes) -> None:
        self._terminal.feed(data)
        self._limits.after(data, self.on_alternate)

    def resize(self, columns: int, rows: int) -> None:
        self._limits.resize(columns, rows)
        self._terminal.resize(columns, rows)
        self._rows = (self._rows + [()] * rows)[:rows]

    def screen(self) -> list[Row]:
        state, row = self._state[0], self._row[0]
        check(lib.ghostty_render_state_update(state, self._handle), "render_state_update")
        lib.ghostty_render_state_get(state, lib.GHOSTTY_RENDER_STATE_DATA_ROW_ITERATOR, self._row)
        while lib.ghostty_render_state_row_iterator_next_dirty(row, self._y):
            self._rows[self._y[0]] = self._read_row(row)
        lib.ghostty_render_state_clean(state)
        return self._rows.copy()

    def page(self, top: int) -> list[Row]:
        _scroll(self._handle, (lib.GHOSTTY_SCROLL_VIEWPORT_ROW, top, 0))
        try:
            return self.screen()
        finally:
            _scroll(self._handle, (lib.GHOSTTY_SCROLL_VIEWPORT_BOTTOM, 0, 0))

    def history(self) -> int:
        return int(self._get(lib.GHOSTTY_TERMINAL_DATA_SCROLLBACK_ROWS, self._history))

    def lines(self) -> list[str]:
        terminal, total = self._terminal, self.history() + len(self._rows)
        columns = terminal.size[0]
        everything = init_sized("GhosttySelection")
        everything.start = terminal.ref(0, 0, "screen")[0]
        everything.end = terminal.ref(columns - 1, total - 1, "screen")[0]
        options = init_sized("GhosttyTerminalSelectionFormatOptions")
        options.emit, options.selection = lib.GHOSTTY_FORMATTER_FORMAT_PLAIN, everything
        write = partial(lib.ghostty_terminal_selection_format_buf, self._handle, options[0])
        rows = read_buf(write).split("\n")
        rows += [""] * (total - len(rows))
        widest = ((len(row) if row.isascii() else 2 * len(row) + 1) for row in rows)
        return [
            row if width >= columns and self._wraps(y) else row.rstrip(" ") + "\n"
            for y, (row, width) in enumerate(zip(rows, widest, strict=True))
        ]

    def copy(self) -> Self:
        data, size = ffi.new("uint8_t**"), ffi.new("size_t*")
        if lib.ghostty_snapshot_encode_alloc(self._handle, ffi.NULL, data, size):
            raise Refused("mid_sequence", "The program is within a long escape sequence.")
        copy = type(self)(self._terminal.size[0], len(self._rows), lambda _: None)
        decoder, decoded = ffi.new("GhosttySnapshotDecoder*"), ffi.new("GhosttyTerminal*")
        try:
            check(lib.ghostty_snapshot_decoder_new_buf(ffi.NULL, decoder, data[0], size[0]), "copy")
            check(lib.ghostty_snapshot_decoder_decode(decoder[0], decoded), "copy")
        finally:
            lib.ghostty_snapshot_decoder_free(decoder[0])
            lib.ghostty_free(ffi.NULL, data[0], size[0])
        copy._terminal._t[0] = copy._handle = decoded[0]  # pyghostty cannot adopt a terminal
        weakref.finalize(copy, lib.ghostty_terminal_free, decoded[0])
        return copy

    def on_alternate(self) -> bool:
        return bool(self._terminal.get("active_screen", "int"))

    def cursor(self) -> Cursor:
        state, cursor = self._state[0], self._cursor
        lib.ghostty_render_state_update(state, self._handle)
        lib.ghostty_render_state_get(state, lib.GHOSTTY_RENDER_STATE_DATA_CURSOR, cursor)
        shape = _SHAPES.get(cursor.visual_style, "block")
        return Cursor(cursor.viewport_x, cursor.viewport_y, cursor.visible, shape)

    def mode(self, number: int) -> bool:
        self._mode.mode = number
        return bool(self._get(lib.GHOSTTY_TERMINAL_DATA_MODE, self._mode).value)

    def modes(self) -> tuple[int, ...]:
        return tuple(filter(self.mode, _MODES))

    def kitty_flags(self) -> int:
        return int(self._get(lib.GHOSTTY_TERMINAL_DATA_KITTY_KEYBOARD_FLAGS, self._flags))

    def _get(self, what: int, into: Any) -> Any:
        lib.ghostty_terminal_get(self._handle, what, into)
        return into[0]

    def _read_title(self) -> None:
        title = self._get(lib.GHOSTTY_TERMINAL_DATA_TITLE, ffi.new("GhosttyString*"))
        self.title = ffi.buffer(title.ptr, title.len)[:].decode(errors="replace")

    def _wraps(self, y: int) -> bool:
        row, wraps = ffi.new("GhosttyRow*"), ffi.new("bool*")
        lib.ghostty_grid_ref_row(self._terminal.ref(0, y, "screen"), row)
        lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps)
        return bool(wraps[0])

    def _set(self, option: str, value: Any) -> None:
        number = getattr(lib, f"GHOSTTY_TERMINAL_OPT_{option}")
        check(lib.ghostty_terminal_set(self._handle, number, value), f"set {option}")

    def _read_row(self, row: Any) -> Row:
        get = lib.ghostty_render_state_row_get
        get(row, lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS_RAW, self._raw)
        raw = ffi.buffer(self._raw.ptr, self._raw.len * 8)[:]
        bits = int.from_bytes(raw, "little")
        used = (bits.bit_length() + 63) // 64
        if bits & _NOT_PLAIN:
            get(row, lib.GHOSTTY_RENDER_STATE_ROW_DATA_CELLS, self._cells)
            return row_of(self._cells_of(raw, used))
        # Shifted, each cell is its code point and a zero, so no cell is visited in Python.
        points = (bits >> _CONTENT).to_bytes(used * 8, "little").decode("utf-32-le", "replace")
        text = points[::2].replace("\0", " ").rstrip(" ")
        return ((text, len(text), PLAIN),) if text else ()

    def _cells_of(self, raw: bytes, used: int) -> Iterator[Run]:
        pens = {0: PLAIN}  # by style id, which means nothing beyond the row's page
        for x, bits in enumerate(memoryview(raw).cast("Q")[:used]):
            text, width, style, background = _decode(bits)
            if not width:
                continue
            pen = pens.get(style) or pens.setdefault(style, self._pen_at(x))
            if background != DEFAULT_COLOUR:
                pen = (pen[0], background, pen[2])
            yield text or self._cluster_at(x), width, pen

    def _pen_at(self, x: int) -> Pen:
        self._read_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_STYLE, self._style)
        return _pen(ffi.buffer(self._style)[:])

    def _cluster_at(self, x: int) -> str:
        length = ffi.new("uint32_t*")
        self._read_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_LEN, length)
        points = ffi.new("uint32_t[]", length[0])
        self._read_cell(x, lib.GHOSTTY_RENDER_STATE_ROW_CELLS_DATA_GRAPHEMES_BUF, points)
        return "".join(map(chr, points))

    def _read_cell(self, x: int, what: int, into: Any) -> None:
        lib.ghostty_render_state_row_cells_select(self._cells[0], x)
        lib.ghostty_render_state_row_cells_get(self._cells[0], what, into)


def _limit(terminal: Any, rows: int | None, size: int) -> None:
    for option, limit in (
        (lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_LINES, rows),
        (lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES, size),
    ):
        value = ffi.NULL if limit is None else ffi.new("size_t*", limit)
        check(lib.ghostty_terminal_set(terminal._t[0], option, value), "limit scrollback")


def _owned(ctype: str, prefix: str) -> Any:
    """A pointer to a new native object, which is freed along with the pointer."""
    pointer = ffi.new(f"{ctype}*")
    check(getattr(lib, f"{prefix}_new")(ffi.NULL, pointer), f"{prefix}_new")
    free = getattr(lib, f"{prefix}_free")
    return ffi.gc(pointer, lambda held: free(held[0]))


@lru_cache(8192)
def _decode(bits: int) -> tuple[str, int, int, int]:
    """A cell's text (empty for a cluster), width, style id and background, if it has its own."""
    tag, content = bits >> _TAG & _TAG_MASK, bits >> _CONTENT & _CONTENT_MASK
    wide, style = bits >> _WIDE & _WIDE_MASK, bits >> _STYLE & _STYLE_MASK
    width = {_DOUBLE: 2, _SECOND_HALF: 0}.get(wide, 1)
    if tag <= _CLUSTER:
        text = "" if tag == _CLUSTER else chr(content & _CODE_POINT or 32)
        return text, width, style, DEFAULT_COLOUR
    if tag == _PALETTE_BLANK:
        return " ", width, style, content & 0xFF
    return " ", width, style, RGB | int.from_bytes(content.to_bytes(3, "little"))


@lru_cache(4096)
def _pen(raw: bytes) -> Pen:
    style = ffi.from_buffer("GhosttyStyle*", raw)
    attributes = sum(1 << bit for bit, name in enumerate(_ATTRIBUTES) if getattr(style, name))
    return _colour(style.fg_color), _colour(style.bg_color), attributes


def _colour(colour: Any) -> int:
    if colour.tag == lib.GHOSTTY_STYLE_COLOR_PALETTE:
        return int(colour.value.palette)
    if colour.tag == lib.GHOSTTY_STYLE_COLOR_RGB:
        rgb = colour.value.rgb
        return RGB | int.from_bytes((rgb.r, rgb.g, rgb.b))
    return DEFAULT_COLOUR
