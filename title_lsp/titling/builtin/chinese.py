"""Titles in Chinese, which is cut between clauses and at particles, as it has no spaces."""

import re
from collections.abc import Iterator

from title_lsp.titling.builtin.prose import Prose

MIN_UNITS = 6
MAX_UNITS = 24

_HAN = "\u3400-\u9fff"


def _any_of(words: str) -> str:
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)) + ")"


_ACTIONS = _any_of("""
    修复 修正 修改 解决 排查 调试 添加 增加 新增 加上 实现 创建 新建 生成 编写 补充 补全 完善 完成
    删除 移除 去掉 更新 升级 迁移 重构 重写 优化 改进 调整 替换 改成 改为 转换 配置 设置 安装 部署
    发布 集成 支持 检查 审查 分析 解释 介绍 总结 整理 翻译 设计 合并 拆分 提取 封装 统一 简化 对比
    比较 处理 重命名 修復 解決 實現 創建 刪除 優化 調整 檢查 解釋 設計 重構 写 寫
""")
_LEAD_IN = _any_of("""
    你好 您好 嗨 好的 谢谢 请问 请 請 麻烦 你 您 我们 我 能不能 能否 可不可以 是否 可以 能够 能
    帮忙 帮助 帮 幫 给我 为你 为您 替我 想要 想 希望 需要 要 现在 目前 然后 接下来 首先 先 再 另外
    还有 那么 但是 所以 让 来 将 会 继续 尝试 发现 觉得 看到 应该 如何 怎么样 怎么 怎样 就是 也 还
""")
_FILLER = _any_of("""
    一下 一个 一些 这个 那个 这些 那些 我的 我们的 这里的 当前的 帮我 给我 好像 似乎 仔细 一份
""")
_ENDING = _any_of("""
    吗 嗎 呢 吧 啊 呀 了 的 么 好吗 可以吗 谢谢 是什么 怎么办 怎么回事 是什么原因 和 与 并 或
""")
_TROUBLE = _any_of("""
    报错 错误 失败 异常 问题 崩溃 无法 不能 没有 不生效 不对 不正确 不显示 慢 卡 丢失 缺少
""")
_VAGUE = _any_of("""
    原因 问题 错误 代码 文件 项目 看看 找找 看 下 它 这 那 修 改 内容 为什么 什么 情况 的
""")
_CONNECTIVE = _any_of("""
    并且 并 而且 以及 然后 但是 因为 所以 以便 同时 使得 让 来 用于 和 、
""")


def count_units(text: str) -> int:
    """Length in characters, a Latin word counting as one."""
    return len(re.findall(f"[{_HAN}]|[^\\s{_HAN}]+", text))


def chinese_title(request: Prose, reply: Prose) -> str | None:
    options = [*_options(request.sentences[:10], 0.0), *_options(reply.sentences[:3], -1.2)]
    return max(options, key=lambda option: option[0])[1] if options else None


def substance(text: str) -> str:
    """What is left of a text without the words that fit any request."""
    return re.sub(f"{_ACTIONS}|{_FILLER}|{_LEAD_IN}|{_ENDING}|{_VAGUE}|\\W", "", text)


def _options(sentences: list[str], prior: float) -> Iterator[tuple[float, str]]:
    clauses = [
        clause
        for sentence in sentences
        for clause in re.split(
            r"[，。！？；：]|[,:;!?](?!\w)|[,:;!?](?![ -~])|(?<=[吗呢吧])", sentence
        )
        if clause.strip()
    ]
    for position, clause in enumerate(clauses[:16]):
        title = _shorten(_trim(clause[:200]))
        named = count_units(substance(title))
        if named < 1:
            continue
        score = prior - 0.4 * position**0.5 + 0.3 * min(named, 6)
        if re.match(_ACTIONS, title):
            score += 2
        elif re.search(_TROUBLE, title):
            score += 1.5
            if count_units(title) <= MAX_UNITS - 5:
                title = f"排查{title}" + ("" if title.endswith("问题") else "的问题")
        elif re.search(_ACTIONS, title):
            score += 1.5
        yield score - (count_units(title) < MIN_UNITS), _space(title)


def _trim(clause: str) -> str:
    clause = re.sub(f'{_FILLER}|[@"“”「」『』【】]', "", clause).strip()
    clause = re.sub(f"^(?:{_LEAD_IN}\\s*)+", "", clause)
    return _trim_ending(" ".join(clause.split()))


def _trim_ending(text: str) -> str:
    while ending := re.search(f"(?:{_ENDING}|[\\s.、~…])$", text):
        text = text[: ending.start()]
    return text


def _shorten(title: str) -> str:
    if count_units(title) <= MAX_UNITS:
        return title
    for boundary in (_CONNECTIVE, "[的时后中 ]"):
        for cut in reversed([match.start() for match in re.finditer(boundary, title)]):
            if MIN_UNITS <= count_units(title[:cut]) <= MAX_UNITS:
                return _trim_ending(title[:cut])
    return ""


def _space(title: str) -> str:
    return re.sub(f"(?<=[{_HAN}])(?=[A-Za-z])|(?<=[A-Za-z])(?=[{_HAN}])", " ", title)
