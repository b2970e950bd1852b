"""The words of a text that can tell one piece of work from another."""

import re
from functools import lru_cache
from itertools import chain

_STEM_LENGTH = 5
_COMMON_WORDS = """
    the and for with that this these those from into onto about after before over under than then
    there here what which when where who why how all any some each every other another both more
    most only just also too very really still again now not but because since while until out off
    are was were been being has have had having does did doing done can could would will shall
    should must may might you your our its they them their don doesn didn isn won cannot let lets
    one two first next last new same such like sure well good great fine yes yeah okay please thanks
    hello sorry maybe actually already currently instead without through within able way thing
    things something anything everything nothing want need needs think know see look looks seems
    seem try trying get getting got make made take give tell say says said use used using keep help
    going ahead continue proceed start finish complete completed remaining rest following below
    above current latest previous right correct correctly properly possible based via etc
    work works working run running check fix fixed add added update updated change changes changed
    implement create review read show file files code codebase project repo issue issues problem
    error errors task tasks step steps plan option result results test tests commit commits
    committed push pushed merge branch main master git lint linter pull origin rebase bump restart
    today assist spec specs specification checklist artifacts implemented implementation created
    generated feature workflow template templates
    les des une est que qui pas pour dans sur avec mais tout fait fais peux faire cette plus oui
    los las del por para con una como pero esto este esta todo hay puedes não uma isso
    der die das und ist nicht ein eine mit für den auf ich bitte auch noch
    что это как все для мне так нет уже еще ещё или сам если чтобы нужно надо можешь сделай просто
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_HAN = "\u3400-\u9fff"
# Chinese function words, and words for chores.
_COMMON_HAN = re.compile(
    "继续|繼續|提交|推送|现在|現在|可以|需要|应该|應該|问题|問題|一下|然后|然後|已经|已經|所有|全部"
    "|执行|告诉|检查|完成|文件|代码|运行|测试|測試"
    "|[的了是我你您他这這那个個吗嗎呢吧把在有和就都也还還不没沒请請帮幫么麼什怎要]"
)
# Japanese hiragana is left out, as it mostly spells grammar.
_WORD = re.compile(
    f"[{_HAN}]{{2,}}|[\u30a1-\u30fc]{{2,}}|[\uac00-\ud7af]{{2,}}|\\d{{2,}}"
    f"|[^\\W\\d_{_HAN}\u3040-\u30ff\uac00-\ud7af]{{3,}}|[\u0900-\u0e7f]{{2,}}"
)


def keywords(text: str) -> set[str]:
    """Only the start of each word, so that endings may differ. Chinese is split into pairs."""
    return set(chain.from_iterable(map(_keywords_in, text.lower().split())))


@lru_cache(maxsize=8192)  # This saves a fifth of a label's time.
def _keywords_in(unspaced: str) -> tuple[str, ...]:
    found: list[str] = []
    for word in set(_WORD.findall(_COMMON_HAN.sub(" ", unspaced))) - _COMMON:
        if "\u3400" <= word[0] <= "\u9fff":
            found += (word[at : at + 2] for at in range(len(word) - 1))
        else:
            length = 2 if "\uac00" <= word[0] <= "\ud7af" else _STEM_LENGTH
            found.append(word[:length].rstrip("s"))
    return tuple(found)
