"""What a brief's words say of its parts, in English and Chinese."""

import re
from typing import Literal

Order = Literal["first", "then", "last", "beside"]


def _any(english: str, chinese: str) -> str:
    """Words apart by spaces; `_` is a space within one."""
    latin = "|".join(english.split()).replace("_", " ")
    return rf"(?:\b(?:{latin})\b(?![_(/-]|\.\w)|{'|'.join(chinese.split())})"


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)  # so that Chinese ends an English word


_EDIT = _any(
    "add adapt adjust allow apply build bump cache change clean configure connect convert cover "
    "create define delete deprecate disable display document draft drop emit enable expose export "
    "extend extract fix generate handle hide hook implement improve import include install "
    "integrate introduce log make(?!_sure) mend merge migrate modify move optimi[sz]e parse patch "
    "persist port provide reduce refactor register reject remove rename render reorgani[sz]e "
    "repair replace resolve restructure return rework rewrite save scaffold send serve set show "
    "simplify speed split store style support switch translate update upgrade validate wire "
    "wrap write",
    "添加 增加 新增 加上 加入 加个 加一 实现 创建 新建 建立 搭建 构建 编写 写 修复 修正 修改 "
    "改(?!动) 更新 升级 删除 移除 去掉 重构 重写 重命名 替换 迁移 优化 完善 补充 补上 补齐 "
    "支持 接入 集成 对接 配置 生成 开发 提供 导出 导入 拆分 提取 合并 调整 "
    "定义 翻译 清理 处理 显示 封装 引入 撰写 做",
)
_READERS = {
    "reviewer": _any(
        "review code-review audit proofread",
        "(?:做|进行)?(?:一[次下])?(?:代码)?(?:审查|评审) 审核 复查 审阅 走查",
    ),
    "researcher": _any(
        "research investigate explore analy[sz]e survey study compare evaluate find identify "
        "read look figure_out work_out understand explain summari[sz]e diagnose",
        "调研 研究 调查 分析 排查 梳理 了解 对比 比较 评估 找出 阅读 定位 总结",
    ),
    "architect": _any("design plan propose outline sketch", "设计 规划"),
}
_TEST = _any("test", "测试")
_ORDERS: dict[Order, str] = {
    "first": _any("first firstly to_start", "首先 先"),
    "then": _any(
        r"then next second secondly third thirdly afterwards? after_that after_which "
        r"(?:once|when|after)_[^,.\n]{1,60}(?=,)",
        r"然后 接着 接下来 其次 随后 完成后 之后 再 [^，。\n]{0,16}(?:完成|做完|写完|好)之?后",
    ),
    "last": _any("finally lastly last at_the_end", "最后 最终"),
    "beside": _any("meanwhile in_parallel at_the_same_time separately", "与此同时 同时 另外 并行"),
}
_ORDER = f"(?:{'|'.join(_ORDERS.values())})"
_FILL = r"[\s,，*_:：]{0,8}+"
_PLEASE = _any("and also please we_need_to you_should", "请 并且 并 也 还要 需要 要")
_POLITE = rf"(?:{_PLEASE}{_FILL}){{0,3}}"
# Chinese puts the object or the place before the verb.
_FRONTED = r"(?:[把将给为在对用向从][^，。；\n]{1,50}?|[前后]端\s*)?"
_LEAD = rf"{_FILL}{_POLITE}(?:{_ORDER}{_FILL})?{_POLITE}"
_VERB = f"(?:{'|'.join((_EDIT, *_READERS.values(), _TEST))})"
_LABEL = r"(?:[^:：\n]{1,40}[:：]|\*\*[^*\n]{1,40}\*\*[ —–-]*|(?:in|for) \S{1,80}(?: \S{1,30})?,)"

_ACTION = _compiled(rf"{_LABEL}??{_LEAD}{_FRONTED}(?P<verb>{_VERB})")
_STARTS = {order: _compiled(_FILL + _POLITE + words) for order, words in _ORDERS.items()}
_ALSO_EDITS = _compiled(
    rf"(?:[.,;\n，。；、]|\b(?:and|then)\b|并|后|及|和|与){_LEAD}{_FRONTED}{_EDIT}"
)
_TESTS = _compiled(
    r"(?:(?:add|write|create|update|extend)(?: (?!and |with |for |to |that )[\w-]+){0,3} tests?"
    r"(?= (?:for|that|of|in|to|cover\w*|which|first)\b|\s*(?:[.,;:(\n]|$))"
    r"|cover .{0,80} tests|(?:编写|写|补充|补上|补齐|添加|增加|新增)[^，。并和及]{0,12}测试)"
)
_DOCS = _compiled(_any("docs? document documentation readme(?:.md)? changelog(?:.md)?", "文档"))

BREAK = _compiled(
    rf"(?:(?<=[.!;,])\s{{1,8}}+|(?<=[。！；，\n])\s{{0,8}}+| (?=and then ))"
    rf"(?={_POLITE}{_ORDER}{_FILL}{_POLITE}"
    rf"{_FRONTED}{_VERB})"
)
CONDITION = _compiled(_any("if when whenever unless should until", "如果 若 当 假如 时，"))
AT_ONCE = _compiled(
    _any("in_parallel independent independently unrelated any_order", "并行 独立 互不 不分先后")
)
IN_TURN = _compiled(_any("in_(?:this_|that_)?order one_after", "按顺序 依次"))
NAMES_WORK = _compiled(
    _any("steps tasks todo to_do parts subtasks plan bugs issues fixes", "步骤 任务 待办")
)
CONTEXT = _compiled(
    _any(
        "background context overview summary goals? non-goals? motivation problem notes? "
        "constraints? rules guidelines conventions acceptance criteria definition_of_done "
        "done_when reproduce repro reproduction expected actual examples? references? "
        "out_of_scope environment options alternatives either one_of symptoms? hints? tips "
        "so_far already tried",
        "背景 概述 目标 说明 注意 备注 约束 限制 验收 复现 重现 预期 实际 示例 参考 环境 任选 现象",
    )
)
# A lead whose list describes one thing: "It should:", "Write a function `slug`:".
DESCRIBES = _compiled(
    r"(?:\b(?:should|must|shall|will|that|which|can|it to|requirements|behaviou?r)"
    r"|应该|应当|必须|要求)\W*$"
    r"|\b(?:an?|the) (?:\S+ ){0,2}(?:function|method|class|script|helper|regex|query)\b|函数|脚本"
)
GLANCES = _compiled(_LEAD + _any("read look find", "阅读 找出 定位"))
NO_WORK = _compiled(
    _LEAD
    + _any(
        "run re-?run verify ensure make_sure check confirm commit push keep do_not don't never "
        "avoid use note open_a_(?:pr|pull)",
        "运行 执行 跑 确保 确认 验证 检查 提交 保持 不要 不得 禁止 避免 注意",
    )
)
DEPENDS = _compiled(
    r"(?:\b(?:after|depends on|needs|requires) (?:(?:step|item|part|task)s? #?|#|(?=\d+\)))"
    r"|依赖(?:于)?\s*(?:第|步骤|任务)?\s*)(\d{1,3}(?:(?:, ?| and |、|和)#?\d{1,3})*)"
)


def verb_at(text: str) -> int | None:
    """Where the verb is, if the text starts by asking for some work."""
    found = _ACTION.match(text[:400])
    return found.start("verb") if found else None


def asks_for_work(text: str) -> bool:
    return verb_at(text) is not None or bool(_ALSO_EDITS.search(text))


def order_of(text: str) -> Order | None:
    return next((order for order, start in _STARTS.items() if start.match(text[:400])), None)


def role_of(text: str) -> str:
    """A role that only reads is given only where nothing asks for a change."""
    rest = text[verb_at(text) or 0 :]
    if not _ALSO_EDITS.search(rest):
        for role, verbs in _READERS.items():
            if _compiled(verbs).match(rest):
                return role
    heading = _compiled(r"(?:\w+ )?(?:tests|testing)\b|(?:单元|集成)?测试").match(text)
    return (
        "tester" if heading or _TESTS.match(rest) or _compiled(_TEST).match(rest) else "implementer"
    )


def documents(text: str) -> bool:
    return bool(_DOCS.search(text.partition("\n")[0][:60]))
