"""Turns a Chinese sentence into candidate titles. With no spaces, it is cut at grammar words."""

import re
from collections.abc import Iterator
from itertools import islice

from title_lsp.titling.builtin.candidate import Candidate, Kind
from title_lsp.titling.builtin.prose import PastedError

MIN_UNITS = 6
MAX_UNITS = 24

HAN = "[\u3400-\u9fff]"
_LONGEST_CLAUSE = 160
_MOST_READINGS = 3


def _any_of(patterns: str) -> str:
    return "(?:" + "|".join(sorted(patterns.split(), key=len, reverse=True)) + ")"


# These stay strings, so that only a Chinese session pays for compiling them. A look-around keeps
# a grammar word from matching inside another word: 请 (please) in 请求 (request).
_ACTION = _any_of("""
    修复 修正 修改 解决 排查 调试 添加 增加 新增 加上 加入 实现 创建 新建 生成 编写 补充 补全 完善
    完成 删除 删掉 移除 去掉 去除 清理 更新 升级 迁移 重构 重写 优化 改进 改造 调整 替换 改成 改为
    换成 转换 配置 设置 安装 部署 发布 集成 接入 支持 审查 分析 解释 介绍 总结 整理 翻译 设计 合并
    拆分 提取 抽离 封装 统一 简化 对比 比较 处理 重命名 导出 导入 计算 开发 搭建 提交 运行 隐藏 适配
    兼容 梳理 移动 启用 禁用 修復 解決 實現 創建 刪除 優化 調整 解釋 設計 重構 編寫 写(?![法入]) 寫
    加(?![载密速]) 做(?!法) 改(?![动变])
""")
_LOOK = _any_of("查看 检查 看看 阅读 读取 搜索 了解 确认 列出 打开 檢查 看")
_LEAD_IN = _any_of("""
    你好 您好 嗨 好的 谢谢 请问 请(?!求) 請(?!求) 麻烦 你们 你 您 我们 我 能不能 能否 可不可以 可以
    能够 能(?![力量耗]) 帮忙 帮助(?=[我你您]) 帮(?!助) 幫 给我 为你 为您 替我 想要 想(?!法) 希望
    需要 要(?![求素]) 现在 目前 然后 接下来 首先 先 再 另外 还有 那么 但是 所以 让(?=我)
    来(?![源自]) 会(?![话员议]) 继续 尝试 发现 觉得 看到 应该 就是 其实 也 同时 而且 并且 例如 比如
    依然 仍然 还是 还(?=需) 就会 直接 可能 快速 随后 顺便 如何 怎么样 怎么(?![办回]) 怎样
    (?<![帮给幫]我)(?<=我)将
""")
_FILLER = _any_of("""
    一下 (?<![每另上下第同哪后前唯])一个 一些 这个 那个 这些 那些 这段 我们的 我的 你的 这里的 帮我
    给我 好像 似乎 仔细 一份 一個 這個 [@"“”「」『』【】]
""")
_ENDING = _any_of("""
    吗 嗎 呢 吧 啊 呀 哦 了 (?<!目)的 好吗 可以吗 谢谢 即可 就可以 就行 怎么办 这?是为什么 怎么回事
    是什么原因 [\\s.、~…]
""")
_TROUBLE = _any_of("""
    (?<!没有)(?<![不没])报错 没有?反应 没有?效果 出错 错误 失败 异常 崩溃 无法 不能 没有办法 不生效
    不工作 不对 不正确 不显示 不会 不了 [很太变缓]慢 卡顿 卡死 卡住 丢失 缺少 泄漏 超时 乱码 白屏
    闪退 闪烁 錯誤 失敗
""")
_ASKING = _any_of("为什么 为啥 什么 是否 是不是 哪 区别")
_VAGUE = _any_of("""
    函数 方法 作用 其他 原因 问题 错误 代码 文件 项目 相关 当前 找找 找 下 它 这 那 修 内容 为什么
    什么 情况 的 是 有 个 出现 疑问 告诉 测试 注释 文档 注意 一点 不错 可以 好 行 对 嗯 还 在
""")
_CLAUSE_BREAK = r"[，。！？；：]|[,:;!?](?![A-Za-z0-9])|[,.](?![ -~])|(?<![ -~])[,.]|(?<=[吗呢吧])"
# A clause that gives a condition, a reason, the past or a ban names no task.
_ASIDE = _any_of("如果 因为 由于 不要 不需要 不用 别 注意 哪怕 虽然 只需要 方便 为了 预计")
_BEFORE_A_VERB = r"(?:^|(?<=[来我你并再请先去以要想])|(?<=然后)|(?<=如何)|(?<=怎么))"
_NOT_THE_FAULT = (
    "^(?:为什么|为啥|的|.*导致|.*问题(?:是|在于))|(?<![不但还])是(?=无法|不能)|就会|我们|出现了"
)
_TARGET = "(?:给(?![我你您])|为(?![什啥了你您我])|在|对(?![象比应话])|使?用(?![户于例]))"
_BARE_RESULTS = ("", "掉", "好", "出去", "出来", "完整")
_ENDS_OF_A_SETTING = ("时", "时候", "后", "下", "中")
_WHAT_IT_DOES = r"(.+?)是(?:用来)?(?:[做干](?:什么|啥)用?的?|什么意思)\W*"
_PURPOSE = _any_of("""
    并且 (?<!合)并(?![发行]) 以及 然后 但是 以便 同时 使得 让 用于 (?<![可所])以 (?<![起出下原未])来
""")


def count_units(text: str) -> int:
    """Length in characters, a Latin word counting as one."""
    return len(re.sub(HAN, " x ", text).split())


def has_han(text: str) -> bool:
    return not text.isascii() and bool(re.search(HAN, text))


def without_courtesy(text: str) -> str:
    return re.sub(f"{_LEAD_IN}|{_ENDING}|在吗|早上好|晚上好", " ", text) if has_han(text) else text


def substance(text: str) -> str:
    """What is left of a text without the words that fit any request."""
    if not has_han(text):
        return text
    return re.sub(f"{_ACTION}|{_LOOK}|{_FILLER}|{_LEAD_IN}|{_VAGUE}|{_ENDING}|[^\\w']", " ", text)


def candidates(sentence: str) -> Iterator[Candidate]:
    before = ""
    for clause in re.split(_CLAUSE_BREAK, sentence)[:8]:
        if len(clause) > _LONGEST_CLAUSE or not has_han(clause):
            continue
        clause = re.sub(f"^(?:{_LEAD_IN}|[\\s且都]|做来|\\d[.、](?!\\d))+", "", clause)
        for kind, text in _readings(clause):
            title = _tidy(text)
            spare = MAX_UNITS - count_units(title)
            if spare >= 0 and count_units(title) > MIN_UNITS - 3:
                yield Candidate(kind, title)
                # A clause often leaves what it is about to the one before it.
                if kind is not Kind.STATEMENT and MIN_UNITS - 2 < count_units(before) < spare:
                    yield Candidate(kind, f"{before}，{title}")
        before = _tidy(clause)


def error_candidates(error: PastedError) -> Iterator[Candidate]:
    if error.name:
        yield Candidate(Kind.PROBLEM, f"修复 {error.name} 报错问题")


def _readings(clause: str) -> Iterator[Candidate]:
    if re.match(_ASIDE, clause):
        return
    if done := re.match("已经?(?:成功)?", clause):
        report = re.sub(f"({_ACTION})了", r"\1", clause[done.end() :])
        yield from (Candidate(Kind.DONE, text) for _, text in _requests(report))
    elif requests := list(_requests(clause)):
        yield from requests
    elif clause.startswith(("把", "将")):  # An order, though no list has its verb.
        yield Candidate(Kind.REQUEST, clause)
    elif re.search(_TROUBLE, clause):
        yield Candidate(Kind.PROBLEM, _as_fix(clause))
    elif subject := re.fullmatch(_WHAT_IT_DOES, clause):
        yield Candidate(Kind.QUESTION, f"解释{subject[1]}的作用")
    elif not clause.endswith(_ENDS_OF_A_SETTING):
        yield Candidate(Kind.QUESTION if re.search(_ASKING, clause) else Kind.STATEMENT, clause)


def _requests(clause: str) -> Iterator[Candidate]:
    # A verb after 无法 (cannot) is part of a complaint.
    trouble = re.search(_TROUBLE, clause)
    end = trouble.start() + 1 if trouble else len(clause)
    # 把 and 将 put the object before its verb.
    if moved := re.search(f"[把将]([^把将]{{1,60}}?)[都也给]*({_ACTION})(?!的)(.*)", clause):
        thing, verb, rest = moved[1], moved[2], _tidy(moved[3])
        if rest in _BARE_RESULTS and not re.search(_TARGET, thing):
            yield Candidate(Kind.REQUEST, verb + thing)
        else:
            yield from (Candidate(Kind.REQUEST, f"将{thing}{text}") for text in _cuts(verb + rest))
    # 给, 为 and their like put a target before the verb.
    if not trouble and (
        target := re.search(f"{_BEFORE_A_VERB}{_TARGET}.{{1,60}}?{_ACTION}[^了的]", clause)
    ):
        for text in _cuts(re.sub("^给", "为", clause[target.start() :])):
            yield Candidate(Kind.REQUEST, text)
    verbs = re.finditer(f"{_BEFORE_A_VERB}(?:{_ACTION}|({_LOOK}))(?![了的过])", clause[:end])
    for found in islice(verbs, _MOST_READINGS):
        for text in _cuts(clause[found.start() :]):
            yield Candidate(Kind.LOOK if found[1] else Kind.REQUEST, text)


def _as_fix(complaint: str) -> str:
    fault = _tidy(re.sub(_NOT_THE_FAULT, "", re.sub(_FILLER, "", complaint)))
    return f"修复{fault}" if fault.endswith(("问题", "错误", "异常")) else f"修复{fault}的问题"


def _cuts(text: str) -> Iterator[str]:
    """The whole of a request, and each part that ends before a purpose or a further step."""
    yield text
    for boundary in islice(re.finditer(_PURPOSE, text), _MOST_READINGS):
        if re.search(f"(?:{_ACTION}|{_LOOK})..", text[: boundary.start()]):
            yield text[: boundary.start()]


def _tidy(text: str) -> str:
    text = " ".join(re.sub(_FILLER, "", text).replace("看看", "查看").split()).removeprefix("的")
    while ending := re.search(_ENDING + "$", text[-8:]):
        text = text[: -len(ending[0])]
    text = re.sub(f"(?<={HAN}) (?={HAN})| (?=、)", "", text)
    return re.sub(f"(?<={HAN})(?=[A-Za-z])|(?<=[A-Za-z])(?={HAN})", " ", text)
